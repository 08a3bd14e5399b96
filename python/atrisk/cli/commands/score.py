"""`atrisk score`: write a saved model's risks for the spells that are still at risk."""

import dataclasses
from pathlib import Path

import click

from atrisk.cli.options import json_option, open_study, project_options


@click.command()
@click.argument("study_name", metavar="[STUDY]", required=False)
@click.option(
    "--model",
    "model_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model's file. By default, saved_models/STUDY.skops in the project.",
)
@click.option("--features", help="The feature model. By default, the one that the model was trained on.")
@click.option(
    "--horizon",
    type=click.FloatRange(min=0, min_open=True),
    help="In the study's unit. By default, the model's.",
)
@click.option("--as-of", metavar="DATE", help="Score on an earlier day than the study's as_of.")
@click.option("--trust", metavar="TYPE", multiple=True, help="Allow this type in the model's file.")
@project_options
@json_option
def command(
    study_name: str | None,
    model_path: Path | None,
    features: str | None,
    horizon: float | None,
    as_of: str | None,
    trust: tuple[str, ...],
    project_dir: Path,
    target: str | None,
    as_json: bool,
) -> None:
    """Score every spell that is at risk on the study's as_of, into the table STUDY_scores.

    A second run for one date replaces that date's rows. Other dates are kept.
    """
    from atrisk.cli.output import print_json, progress
    from atrisk.connection import connect
    from atrisk.models.saving import default_path, load_model

    with progress("Opening the project") as step, connect(project_dir, target) as connection:
        path = model_path or default_path(
            project_dir, study_name or open_study(connection, None, features).name
        )
        model = load_model(path, trust)
        study = connection.study(study_name or model.card.study, features or model.card.feature_model)
        run = study.score(model, horizon, as_of, step)

    if as_json:
        print_json(dataclasses.asdict(run))
    elif run.mean_risk is None:
        click.echo(f"No spell was at risk on {run.scored_on}, so {run.table} has no rows for it.")
    else:
        click.echo(
            f"Scored {run.n_scored:,} spells on {run.scored_on} into {run.table}. "
            f"Their mean risk is {run.mean_risk:.1%}."
        )
