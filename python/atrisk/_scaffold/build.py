"""Build a study's models, and take a first look at the result."""

from dataclasses import dataclass

import pandas as pd

from atrisk._scaffold.request import Request
from atrisk._tables import StudyTables
from atrisk._wording import percent, span
from atrisk.checks import check_study
from atrisk.warehouse import Warehouse


@dataclass(frozen=True)
class Built:
    outcomes: pd.DataFrame  # the number of rows for each way of ending, or reason for exclusion
    answer: str
    failures: list[str]
    warnings: list[str]


def build_study(warehouse: Warehouse, request: Request) -> Built:
    warehouse.dbt("run", "--select", f"stg_{request.name}+")
    study = StudyTables.of_models(warehouse, request.name, f"{request.name}_features")
    outcomes = warehouse.query(
        "select coalesce('excluded: ' || excluded, cause, exit_type) as outcome, "
        "cast(sum(stands_for) as bigint) as n"
        f" from {study.relation} group by 1 order by 2 desc, 1"
    )
    checks = check_study(study)
    failures, warnings = (list(checks.message[checks.status == status]) for status in ("error", "warning"))
    return Built(
        outcomes,
        "No rate is given, because a check failed." if failures else _answer(study, request),
        failures,
        warnings,
    )


def _answer(study: StudyTables, request: Request) -> str:
    window, event = span(request.horizon, request.unit), study.declared.get("event_name", "the event")
    rows = study.kaplan_meier(times=[request.horizon]).dropna(subset="incidence")
    if rows.empty:
        return f"No usable row has been followed for {window}, so the risk by then cannot be estimated."
    answer = f"The chance of {event} within {window} is {percent(rows['incidence'].iloc[0])}."
    return " ".join([answer, *rows["note"].dropna()])
