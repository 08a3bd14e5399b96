"""Every check of a dbt project: its studies, and the atrisk tests that it declares."""

from collections.abc import Callable, Sequence

import pandas as pd

from atrisk import _contract as contract
from atrisk._tables import StudyTables
from atrisk.checks._studies import check_study
from atrisk.errors import AtriskError
from atrisk.warehouse import Warehouse
from atrisk.warehouse._graph import DataTest


def check_project(
    warehouse: Warehouse,
    models: Sequence[str] = (),
    horizon: float | None = None,
    features: str | None = None,
    on_step: Callable[[str], None] = lambda step: None,
) -> dict[str, pd.DataFrame]:
    """Tables of findings by name, for `models` or for all.

    A study that declares `atrisk.study_checks` is checked with that test's arguments, so that dbt
    agrees, unless `horizon` or `features` is given.
    """
    graph = warehouse.graph
    models = [graph[name].name for name in models]
    tests = [test for test in graph.tests if not models or graph.by_id[test.tested].name in models]
    if horizon or features:
        tests = [test for test in tests if test.kind != "study_checks"]
    tested = {graph.by_id[test.tested].name for test in tests}
    studies = (
        [name for name in models if name not in tested or contract.is_study(warehouse, name)]
        if models
        else contract.studies(warehouse)
    )
    if features and len(studies) != 1:
        raise AtriskError("--features belongs to one study. Name that study too.")
    if not studies and not tests:
        raise AtriskError(
            "The project has no study and declares no atrisk.label_audit test. "
            "Add a model that calls atrisk.spells, or check a table with `atrisk audit`. "
            "If an earlier version of atrisk built its studies, build them again."
        )

    findings: dict[str, pd.DataFrame] = {}
    for name in studies:
        declared = [test for test in tests if test.kind == "study_checks" and test.tested == graph[name].id]
        # A declared test that names no feature model must not switch the leak checks off.
        unchecked = [
            model
            for model in ([features] if features else contract.feature_models(warehouse, name))
            if not any(graph[model].id in test.parents for test in declared)
        ]
        for model in unchecked or ([] if declared else [name]):
            on_step(f"Checking {name}")
            title = f"{name} with {model}" if model != name and (declared or len(unchecked) > 1) else name
            findings[title] = check_study(StudyTables.of_models(warehouse, name, model), horizon)
    for test in tests:
        name = graph.by_id[test.tested].name
        on_step(f"Running {test.kind} on {name}")
        title = name if test.kind == "study_checks" else f"{name} {test.kind}"
        if not (rows := _run(warehouse, test)).empty:
            findings[f"{title} {len(findings) + 1}" if title in findings else title] = rows
    return findings


def _run(warehouse: Warehouse, test: DataTest) -> pd.DataFrame:
    for parent in test.parents:
        warehouse.model_columns(warehouse.graph.by_id[parent].name)  # names the remedy if it is not built
    rows = warehouse.query(warehouse.project.compile(test.id))
    if test.kind == "as_of_is_covered":
        # This test gives a row only when it fails.
        failed = not rows.empty
        finding = {
            "signature": test.kind,
            "failed": failed,
            "statistic": float(rows["days_behind"].astype(float).iloc[0]) if failed else float("nan"),
            "message": rows["message"].iloc[0] if failed else "The source has rows up to as_of.",
            "status": "error" if failed else "passed",
        }
        rows = pd.DataFrame([finding])
    if test.only_warns:
        rows = rows.assign(failed=False, status=rows["status"].replace("error", "warning"))
    return rows
