"""`atrisk fit`: backtest the candidate models, refit the chosen one and save it."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atrisk.cli.options import features_option, horizon_option, json_option, open_study, project_options

if TYPE_CHECKING:
    from atrisk.models.backtest import Backtest
    from atrisk.models.model import Model
    from atrisk.study import Study

_TABLES = ("evaluation", "by_split", "comparison", "importance")
_FEATURES_SHOWN = 15


@click.command()
@click.argument("study_name", metavar="[STUDY]", required=False)
@features_option
@horizon_option
@click.option(
    "--construction",
    "constructions",
    type=click.Choice(["hazard", "fixed_horizon", "ipcw"]),
    multiple=True,
    help="Try only this one. May be repeated.",
)
@click.option(
    "--estimator",
    "estimators",
    type=click.Choice(["linear", "boosted"]),
    multiple=True,
    help="Try only this one.",
)
@click.option("--splits", type=click.IntRange(min=1), default=1, help="The number of rolling splits.")
@click.option(
    "--censoring",
    type=click.Choice(["auto", "features", "marginal"]),
    default="auto",
    help="Whether censoring weights depend on the features.",
)
@click.option(
    "--curve-to",
    type=click.FloatRange(min=0, min_open=True),
    help="Fit a hazard whose curve ends here. By default, as far as scoring can use.",
)
@click.option(
    "--sample", type=click.FloatRange(0, 1, min_open=True), help="Train on this share of the subjects."
)
@click.option("--backtest/--no-backtest", default=True, help="Without one, the first candidate is fitted.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model's file. By default, saved_models/STUDY.skops in the project.",
)
@project_options
@json_option
def command(
    study_name: str | None,
    features: str | None,
    splits: int,
    sample: float | None,
    backtest: bool,
    output: Path | None,
    project_dir: Path,
    target: str | None,
    as_json: bool,
    **choices: Any,
) -> int:
    """Backtest models on a study, then refit the chosen one on all of it and save it.

    Held-out predictions go to the warehouse table STUDY_predictions.
    """
    from atrisk.checks import UnsafeTraining
    from atrisk.cli.output import CHECK_FAILED, print_json, progress
    from atrisk.connection import connect
    from atrisk.models.predictions import store_predictions
    from atrisk.models.saving import default_path

    with progress("Opening the project") as step, connect(project_dir, target) as connection:
        study = open_study(connection, study_name, features)
        try:
            result = (
                study.backtest(**choices, splits=splits, sample=sample, on_step=step) if backtest else None
            )
            model = result.model if result else _fit_first(study, choices, sample)
        except UnsafeTraining as refusal:
            click.echo(f"Error: {refusal}", err=True)
            return CHECK_FAILED
        path = output or default_path(project_dir, study.name)
        model.save(path)
        store_predictions(study, result.predictions if result else None)

    if as_json:
        shown = {name: getattr(result, name) for name in ("split_dates", *_TABLES, "notes")} if result else {}
        print_json({"model": model.card.name, "path": path, "card": dataclasses.asdict(model.card)} | shown)
        return 0
    click.echo(model.card.sentence)
    if result:
        _print_backtest(result)
    click.echo(f"Saved {model.card.name}, trained on {model.card.n_spells:,} spells, to {path}.")
    return 0


def _fit_first(study: Study, choices: dict[str, Any], sample: float | None) -> Model:
    from atrisk.models.backtest import candidates, ready_to_score
    from atrisk.models.fitting import horizon_for
    from atrisk.models.training_data import sampled

    first = candidates(**choices | {"horizon": horizon_for(study, choices["horizon"])})[0]
    return study.fit(**vars(ready_to_score(sampled(study, sample), first)), sample=sample)


def _print_backtest(result: Backtest) -> None:
    from atrisk.cli.output import print_table

    if result.split_dates:
        click.echo(
            f"Trained as of {', '.join(result.split_dates)}; tested on mature spells that began later.\n"
        )
    scores = ["model", "n", "event_rate", "mean_risk", "brier", "brier_se", "ipa", "auc", "auc_se"]
    print_table(result.evaluation.sort_values("brier")[scores], "Held-out scores", digits=4)
    for note in result.evaluation["note"].dropna().unique():
        click.echo(note)
    if len(result.split_dates) > 1:
        by_split = result.by_split.pivot(index="model", columns="split", values="brier")
        print_table(by_split.reset_index(), "Brier score by split", digits=4)
    differences = ["reference", "model", "brier_difference", "brier_difference_se"]
    print_table(
        result.comparison.sort_values(["reference", "brier_difference"])[differences],
        "Paired differences (below 0 is better than the reference)",
        digits=4,
    )
    if len(result.importance):
        print_table(result.importance.head(_FEATURES_SHOWN), "When a feature is shuffled", digits=4)
