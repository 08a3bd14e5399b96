"""`atrisk forecast`: the events and the value that the open spells are expected to bring."""

from pathlib import Path

import click

from atrisk.cli.options import ProjectOptions, json_option, model_options, open_saved_model, project_options


@click.command()
@click.argument("study_given", metavar="[STUDY]", required=False)
@click.option(
    "--times",
    "times_given",
    metavar="N,N,...",
    multiple=True,
    help="Times from the study's as_of, in its unit. By default, up to 12 steps to the model's horizon.",
)
@click.option("--value", metavar="COLUMN", help="What an event loses, such as monthly revenue or a balance.")
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Forecast each group of this column. May be repeated."
)
@model_options
@project_options()
@json_option
def command(
    study_given: str | None,
    times_given: tuple[str, ...],
    value: str | None,
    by: tuple[str, ...],
    model_path: Path | None,
    features: str | None,
    force: bool,
    trust: tuple[str, ...],
    project: ProjectOptions,
    as_json: bool,
) -> None:
    """Forecast the events among the spells that are open on the study's as_of, into the table STUDY_forecast.

    A second run replaces only the rows of its own date. Exits 1 if a feature looks broken.
    """
    from atrisk._scoring.forecast import default_times, store_forecast
    from atrisk.cli.output import print_json, print_table, progress

    times = [click.FLOAT(time) for given in times_given for time in given.split(",")]
    with progress("Opening the project") as step, project.connect() as connection:
        study, model = open_saved_model(connection, study_given, model_path, features, trust)
        step("Forecasting")
        rows = study.forecast(model, times or default_times(model), value, by, force=force)
        table = store_forecast(study, model, rows) if len(rows) else None

    if as_json:
        print_json({"table": table, "model_id": model.card.id, "forecast": rows})
    elif table:
        print_table(
            rows.drop(columns="note").dropna(axis="columns", how="all"),
            f"Cumulative, by {model.card.unit}s ahead",
        )
        click.echo("\n".join([*rows["note"].dropna().tail(1), f"Wrote {table}."]))
