"""`atrisk audit`"""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atrisk.cli.file_options import file_options
from atrisk.cli.options import (
    CHECK_FAILED,
    ProjectOptions,
    json_option,
    names_a_file,
    project_options,
    unit_choice,
)
from atrisk.cli.study_options import LastDay

if TYPE_CHECKING:
    from atrisk._files import FileOptions


@click.command()
@click.argument("table", metavar="FILE_OR_MODEL")
@click.option("--label", required=True, metavar="COLUMN", help="The label: 1, 0 or empty.")
@click.option("--origin", required=True, metavar="COLUMN", help="When each row's clock starts.")
@click.option("--as-of", required=True, type=LastDay(), metavar="DATE", help="The last day observed.")
@click.option(
    "--horizon", type=click.FloatRange(min=0, min_open=True), help="The window that the label should cover."
)
@click.option("--unit", type=unit_choice, default="day", help="The horizon's unit.")
@click.option("--event", metavar="COLUMN", help="When the event happened, if it has.")
@click.option("--weight", metavar="COLUMN", help="The training weight.")
@click.option("--subject", metavar="COLUMN", help="Who a row is about, if some have several.")
@click.option(
    "--feature",
    "features",
    multiple=True,
    metavar="COLUMN",
    help="A feature to check. Repeatable. With none, other columns are scanned and only warn.",
)
@click.option("--group-by", multiple=True, metavar="COLUMN", help="Audit each value apart. Repeatable.")
@click.option("--timezone", default="UTC", help="The zone whose dates count, for times with a zone.")
@click.option(
    "--docs",
    type=click.Path(file_okay=False, path_type=Path),
    help="Run the Great Expectations checkpoint, and write Data Docs under this folder.",
)
@file_options
@project_options()
@json_option
def command(
    table: str,
    as_of: date,
    docs: Path | None,
    file_options: "FileOptions",
    project: ProjectOptions,
    as_json: bool,
    **columns: Any,
) -> int:
    """Tell whether the label of a training table is censored, by how much, and what to write instead.

    FILE_OR_MODEL is a CSV, Excel or Parquet file, which needs no dbt project, or the name of a model.
    Exits 1 if the label is wrong. Warnings leave the exit code 0.
    """
    from atrisk.checks._audited_tables import audit_file, audit_model
    from atrisk.checks._request import AuditRequest
    from atrisk.cli.findings import print_findings, summary
    from atrisk.cli.output import print_json, print_table, progress

    request, path, data_docs = AuditRequest(as_of=as_of, **columns), Path(table), None
    with progress(f"Auditing {table}") as step:
        if names_a_file(table):
            result = audit_file(path, request, file_options)
        else:
            with project.connect() as warehouse:
                result = audit_model(warehouse, table, request)
        if docs:
            step("Running the Great Expectations checkpoint")
            from atrisk.checks.checkpoint import run_checkpoint

            data_docs = run_checkpoint({path.name: result.findings}, docs).data_docs

    for note in result.notes:
        click.echo(f"Note: {note}", err=True)
    failed = bool(result.findings["failed"].any())
    if as_json:
        print_json(
            {
                "failed": failed,
                "rows": result.findings,
                "rates": result.rates,
                "model": result.model,
                "data_docs": data_docs,
            }
        )
    else:
        print_table(result.rates.drop(columns="bin"), f"Positive rate by {request.unit}s observed")
        print_findings(table, result.findings)
        click.echo(f"\n{summary(result.findings)}" + (f"\nData Docs: {data_docs}" if data_docs else ""))
        click.echo(f"\nThis dbt model builds the right label:\n\n{result.model}")
    return CHECK_FAILED if failed else 0
