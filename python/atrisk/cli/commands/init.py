"""`atrisk init`: from a file to a built dbt project."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atrisk.cli.file_options import file_options
from atrisk.cli.options import CHECK_FAILED, ProjectOptions, json_option, project_options
from atrisk.cli.study_options import study_options

if TYPE_CHECKING:
    from atrisk._files import FileOptions


@click.command(short_help="Make a dbt project from a CSV, Excel or Parquet file.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@study_options
@click.option("--horizon", type=float, metavar="N", required=True, help="The label is: event within N units.")
@click.option(
    "--dir",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or existing dbt project.  [default: the study's name]",
)
@click.option("--name", help="The study's name.  [default: FILE's name, with _study]")
@file_options
@project_options("profiles_dir", "target", "vars")
@json_option
def command(
    file: Path,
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
    from atrisk import _scaffold as scaffold
    from atrisk.cli import output

    name = name or scaffold.default_name(file)
    directory = directory or Path(name)
    request = scaffold.Request(name, **asked)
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
