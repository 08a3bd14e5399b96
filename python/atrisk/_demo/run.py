"""The demo from end to end: raw tables, dbt, the checkpoint, models, and the reports."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from atrisk._connection import Connection, connect
from atrisk._demo import pages, results
from atrisk._demo.lab import lab_customers
from atrisk._demo.project import place_project
from atrisk._demo.simulation import simulate
from atrisk._demo.training import train_retail, train_simulation
from atrisk._pages import Page
from atrisk.checks.checkpoint import run_checkpoint


@dataclass(frozen=True)
class Demo:
    tables: dict[str, pd.DataFrame]
    database: Path
    reports: list[Path]
    #: What the reports say of the future, and of why.
    answers: list[str]


def run_demo(
    directory: Path, on_step: Callable[[str], None] = lambda step: None, vars: str | None = None
) -> Demo:
    place_project(directory)
    reports = directory / "reports"
    with connect(directory, "duckdb", vars=vars, profiles_dir=directory) as connection:
        on_step("Simulating customers")
        connection.write("simulation_customers", simulate())
        connection.write("lab_customers", lab_customers())
        on_step("Building and testing the studies with dbt")
        connection.dbt("build")
        on_step("Auditing the labels with Great Expectations")
        verdicts, data_docs = _checkpoint(connection, reports)
        on_step("Training models on the simulation")
        newcomer = train_simulation(connection)
        on_step("Training models on the retailer")
        retail_model = train_retail(connection)
        on_step("Evaluating them in the warehouse")
        tables = results.read(connection) | {"simulation_newcomer": newcomer, "checkpoint": verdicts}
        on_step("Writing the reports")
        built = pages.build(connection, tables, retail_model)
        written = [page.write(reports / f"{name}.html") for name, page in built.items()]
        return Demo(
            tables, Path(connection.project.profile.settings["path"]), written + data_docs, _answers(built)
        )


def _answers(built: dict[str, Page]) -> list[str]:
    return [
        f"{name.capitalize()}: {finding.headline}"
        for name, page in built.items()
        for section in page.sections
        for finding in section.findings
        if section.id in ("forecast", "drivers", "tail")
    ]


def _checkpoint(connection: Connection, directory: Path) -> tuple[pd.DataFrame, list[Path]]:
    audits = {
        f"{study}_{label}": rows.drop(columns="label")
        for study in ("simulation", "retail")
        for label, rows in results.rows_of(connection, f"{study}_audit").groupby("label")
    }
    verdict = run_checkpoint(audits, directory)
    verdicts = pd.DataFrame(
        {
            "label": name,
            "verdict": "passed" if verdict.passed[name] else "failed",
            "signatures": ", ".join(rows.loc[rows["failed"], "signature"]),
        }
        for name, rows in audits.items()
    )
    return verdicts, [verdict.data_docs] if verdict.data_docs else []
