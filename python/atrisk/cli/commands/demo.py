"""`atrisk demo`: the whole path, on a simulation and on a real retailer."""

from pathlib import Path

import click

from atrisk.cli.options import ProjectOptions, json_option, project_options

_TITLES = {
    "simulation_cohorts": "Simulation: mean risk of churn within 12 months, by months since signup",
    "simulation_newcomer": "A new customer with average features",
    "simulation_rates": "The held-out 12-month rate, under each way of labelling",
    "simulation_scorecard": "Scores on snapshot labels, with censoring weights, and against the truth",
    "retail_cohorts": "Online Retail: mean risk of churn within 90 days, by month end",
    "retail_scorecard": "Online Retail: scores on snapshot labels, and with censoring weights",
    "checkpoint": "Great Expectations on each label",
    "lab": "Censoring lab: churn within 24 months, by who drops out",
}


@click.command()
@click.option(
    "--dir",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="atrisk_demo",
    help="A new or empty folder, or that of an earlier demo.",
)
@project_options("vars")
@json_option
def command(directory: Path, project: ProjectOptions, as_json: bool) -> None:
    """See what a censored label does to a model, and what the right ones do.

    Builds a simulation, a real retailer and a censoring lab with dbt, trains and evaluates models, and
    leaves the dbt project, a DuckDB file and HTML reports in the folder.
    """
    from atrisk.cli.output import print_json, print_table, progress

    with progress("Setting up the project") as step:
        from atrisk._demo.results import lab_summary
        from atrisk._demo.run import run_demo

        demo = run_demo(directory, step, project.vars)

    if as_json:
        print_json(
            demo.tables | {"database": demo.database, "reports": demo.reports, "answers": demo.answers}
        )
        return
    tables = demo.tables | {"lab": lab_summary(demo.tables["lab_curves"])}
    for name, title in _TITLES.items():
        click.secho(title, bold=True)
        # With spaces in its heading, a column can be narrow.
        print_table(tables[name].rename(columns=lambda column: column.replace("_", " ")))
    click.echo("\n".join([*demo.answers, ""]))
    click.echo(f"Query {demo.database}, or open:")
    for path in demo.reports:
        click.echo(f"  {path}")
