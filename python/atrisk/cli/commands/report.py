"""`atrisk report`: a study as one HTML page."""

import dataclasses
from pathlib import Path

import click

from atrisk.cli.options import (
    ProjectOptions,
    features_option,
    horizon_option,
    json_option,
    project_options,
    study_name,
)


@click.command()
@click.argument("study_given", metavar="[STUDY]", required=False)
@horizon_option
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Compare the groups of this column. May be repeated."
)
@features_option
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page's file. By default, reports/STUDY.html in the project.",
)
@project_options()
@json_option
def command(
    study_given: str | None,
    horizon: float | None,
    by: tuple[str, ...],
    features: str | None,
    output: Path | None,
    project: ProjectOptions,
    as_json: bool,
) -> None:
    """Write a study's findings, curves and models to one HTML file.

    The file works offline and holds aggregates only. It covers the models if `atrisk fit` has run.
    """
    from atrisk.checks import refuse_distorted_rates
    from atrisk.cli.output import print_json, progress
    from atrisk.report.figures import Figures
    from atrisk.report.study_page import study_page

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(
            "the report is a web page. Give a name that ends in .html.", param_hint="--output"
        )
    with progress("Opening the project") as step, project.connect() as connection:
        study = connection.study(study_name(connection, study_given), features)
        refuse_distorted_rates(study)
        figures = Figures(study, horizon, by)
        page = study_page(figures, step)
        path = page.write(output or connection.project.directory / "reports" / f"{study.name}.html")

    if as_json:
        findings = [dataclasses.asdict(finding) for finding in page.findings]
        print_json({"path": path, "label": page.title, "findings": findings, "intake": figures.intake})
        return
    click.echo(page.title)
    for finding in page.findings:
        click.echo(f"- {finding.headline} {finding.detail}")
    click.echo(f"Wrote {path}")
