"""`atrisk check`"""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import click

from atrisk.cli.options import CHECK_FAILED, ProjectOptions, horizon_option, json_option, project_options


@click.command()
@click.argument("models", nargs=-1)
@horizon_option
@click.option("--features", help="The feature model. By default, each one that the study has.")
@click.option(
    "--docs/--no-docs", default=True, help="Run the Great Expectations checkpoint and write Data Docs."
)
@project_options()
@json_option
def command(
    models: tuple[str, ...],
    horizon: float | None,
    features: str | None,
    docs: bool,
    project: ProjectOptions,
    as_json: bool,
) -> int:
    """Check a project's studies, and run the label audits that it declares as tests.

    MODELS limits the run to those models. Exits 1 if a check fails. Warnings leave the exit code 0.
    """
    import pandas as pd

    from atrisk.checks._project import check_project
    from atrisk.cli.findings import print_findings, summary
    from atrisk.cli.output import print_json, progress

    data_docs = None
    with (
        progress("Reading the project") as step,
        project.connect() as warehouse,
        ThreadPoolExecutor() as pool,
    ):
        # Great Expectations takes seconds to import, which can pass while the warehouse works.
        loading = pool.submit(import_module, "atrisk.checks.checkpoint") if docs else None
        findings = check_project(warehouse, models, horizon, features, step)
        if loading:
            step("Running the Great Expectations checkpoint")
            data_docs = (
                loading.result()
                .run_checkpoint(findings, warehouse.project.directory / "target" / "atrisk")
                .data_docs
            )

    everything = pd.concat(findings.values())
    failed = bool(everything["failed"].any())
    if as_json:
        rows = [
            {"checked": name} | row for name, table in findings.items() for row in table.to_dict("records")
        ]
        print_json({"failed": failed, "rows": rows, "data_docs": data_docs})
    else:
        for name, table in findings.items():
            print_findings(name, table)
        click.echo(f"\n{summary(everything)}" + (f"\nData Docs: {data_docs}" if data_docs else ""))
    return CHECK_FAILED if failed else 0
