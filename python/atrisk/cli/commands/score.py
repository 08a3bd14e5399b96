"""`atrisk score`: write a saved model's risks for the spells that are still at risk."""

import dataclasses
from pathlib import Path

import click

from atrisk.cli.options import ProjectOptions, json_option, project_options, study_name


@click.command()
@click.argument("study_given", metavar="[STUDY]", required=False)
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
@click.option("--name", help="Store the scores as a challenger of this name, beside the main model's.")
@click.option("--force", is_flag=True, help="Score even if a feature looks broken.")
@click.option("--trust", metavar="TYPE", multiple=True, help="Allow this type in the model's file.")
@project_options()
@json_option
def command(
    study_given: str | None,
    model_path: Path | None,
    features: str | None,
    horizon: float | None,
    as_of: str | None,
    name: str | None,
    force: bool,
    trust: tuple[str, ...],
    project: ProjectOptions,
    as_json: bool,
) -> None:
    """Score every spell that is at risk on the study's as_of, into the table STUDY_scores.

    A second run replaces only the rows of its own date, horizon and --name.
    Exits 1 if a feature looks broken.
    """
    from atrisk._models.model import load_model
    from atrisk._models.saving import default_path
    from atrisk.cli.output import print_json, progress

    with progress("Opening the project") as step, project.connect() as connection:
        home = connection.project.directory
        model = load_model(model_path or default_path(home, study_name(connection, study_given)), trust)
        study = connection.study(study_given or model.card.study, features)
        run = study.score(model, horizon, as_of, step, name=name, force=force)

    if as_json:
        print_json(dataclasses.asdict(run))
    elif run.mean_risk is not None:
        click.echo(
            f"Scored {run.n_scored:,} spells on {run.scored_on} into {run.table}, with {run.model} "
            f"{run.model_id} and the features of {run.feature_model or study.name}. "
            f"Their mean risk is {run.mean_risk:.1%}."
        )
