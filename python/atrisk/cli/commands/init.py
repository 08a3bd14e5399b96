"""`atrisk init`: from a file to a built dbt project."""

import shlex
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atrisk.cli.file_options import file_options
from atrisk.cli.options import CHECK_FAILED, ProjectOptions, json_option, project_options, unit_choice

if TYPE_CHECKING:
    from atrisk.files import FileOptions


def _column(name: str, help: str, **settings: Any) -> Any:
    return click.option(name, metavar="COLUMN", help=help, **settings)


@click.command(short_help="Make a dbt project from a CSV, Excel or Parquet file.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_column("--id", "What identifies a row.", required=True)
@_column("--origin", "The date when a row starts, such as the signup.")
@_column("--event", "The event's date, empty if it has not happened; or yes/no, or a status.", required=True)
@click.option(
    "--as-of", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="The last day fully covered."
)
@click.option("--horizon", type=float, metavar="N", required=True, help="The label is: event within N units.")
@click.option("--unit", type=unit_choice, default="day", help="Of the horizon and of any durations.")
@click.option(
    "--dir",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or existing dbt project.  [default: the study's name]",
)
@click.option("--name", help="The study's name.  [default: FILE's name, with _study]")
@_column("--end", "With a yes/no --event: the date of the event, or when the row was last seen.")
@_column("--duration", "For a table with no dates: the time to the event, or to when it was last seen.")
@_column("--followup", "With --duration: the time from the start to the export.")
@click.option("--event-value", metavar="TEXT", multiple=True, help="A status that is the event. Repeatable.")
@click.option(
    "--competing-value", metavar="TEXT", multiple=True, help="A status that rules it out. Repeatable."
)
@_column("--competing", "An exit that rules the event out, given like --event. Repeatable.", multiple=True)
@_column("--dropout", "When a row was lost from view.")
@_column("--entry", "When observation began, if later than the start.")
@_column("--subject", "Who a row belongs to, if one subject can have several.")
@_column("--keep", "A column to group by. Repeatable.", multiple=True)
@_column("--feature", "A column known at the start, for models to learn from. Repeatable.", multiple=True)
@click.option("--timezone", default="UTC", metavar="NAME", help="Where the study's days begin and end.")
@click.option(
    "--same-day",
    type=click.Choice(["keep", "exclude"]),
    default="keep",
    help="What to do with rows that end on the day they start.",
)
@file_options
@project_options("profiles_dir", "target", "vars")
@json_option
def command(
    file: Path,
    as_of: datetime | None,
    directory: Path | None,
    name: str | None,
    file_options: "FileOptions",
    project: ProjectOptions,
    as_json: bool,
    **asked: Any,
) -> int:
    """Make a dbt project from a CSV, Excel or Parquet file, and build it.

    It holds a study, labels, person-periods, features, a curve and tests. In an existing project it adds
    those models. No file is ever overwritten, and no column becomes a feature unless you name it.

    \b
    With dates:
      atrisk init customers.csv --id customer_id --origin signed_up_at \\
        --event churned_at --as-of 2025-12-31 --horizon 12 --unit month

    \b
    With durations:
      atrisk init telco.csv --id customer_id --duration tenure \\
        --event churn --horizon 12 --unit month
    """
    from atrisk import scaffold
    from atrisk.cli import output

    name = name or scaffold.default_name(file.stem)
    directory = directory or Path(name)
    request = scaffold.Request(name, as_of=as_of.date() if as_of else None, **asked)
    journal = scaffold.Journal.resumed(directory, name)
    scaffold.check_destination(directory, name)
    project = replace(project, project_dir=directory)
    given = [(f"--{key.replace('_', '-')}", str(value)) for key, value in vars(project).items() if value]
    if not (directory / "dbt_project.yml").exists():
        project = replace(project, profiles_dir=directory, target="local")
    with output.progress(f"Reading {file}") as step:
        plan = scaffold.plan_study(file, request, file_options)
        step(f"Writing the models in {directory}")
        notes = plan.notes + scaffold.write_study(journal, plan, project.connect)
        step("Building them")
        with project.connect() as warehouse:
            built = scaffold.build_study(warehouse, request)
        journal.finish()

    if as_json:
        output.print_json({"study": name, "directory": directory, "notes": notes, **vars(built)})
    else:
        for note in notes:
            click.echo(f"Note: {note}")
        click.echo(f"Built the study {name}.")
        output.print_table(built.outcomes)
        click.echo(built.answer)
        for warning in built.warnings:
            click.echo(f"Warning: {warning}")
        for failure in built.failures:
            click.echo(f"Failed: {failure}")
        where = shlex.join(part for option in given for part in option)
        click.echo(f"\nNext: atrisk report {name} {where}")
    return CHECK_FAILED if built.failures else 0
