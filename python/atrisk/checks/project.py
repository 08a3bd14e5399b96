"""Every check of a dbt project: its studies, and the atrisk tests that it declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from atrisk.checks.studies import check_study
from atrisk.errors import AtriskError
from atrisk.tables import StudyTables
from atrisk.warehouse import Warehouse

_KINDS = ("study_checks", "label_audit", "as_of_is_covered")


@dataclass(frozen=True)
class _DeclaredTest:
    kind: str
    model: str
    only_warns: bool
    sql: str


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
    for name in models:
        warehouse.project.node(name)
    tests = [test for test in _declared_tests(warehouse) if not models or test.model in models]
    if horizon or features:
        tests = [test for test in tests if test.kind != "study_checks"]
    tested = {test.model for test in tests}
    studies = (
        [name for name in models if name not in tested or _is_study(warehouse, name)]
        if models
        else warehouse.studies()
    )
    if features and len(studies) != 1:
        raise AtriskError("--features belongs to one study. Name that study too.")
    if not studies and not tests:
        raise AtriskError(
            "The project has no study and declares no atrisk.label_audit test. "
            "Add a model that calls atrisk.spells, or check a table with `atrisk audit`."
        )

    findings: dict[str, pd.DataFrame] = {}
    for name in studies:
        declared = [test for test in tests if test.kind == "study_checks" and test.model == name]
        feature_models: list[str | None] = [features] if features else [*warehouse.feature_models(name)]
        # A declared test that names no feature model must not switch the leak checks off.
        unchecked: list[str | None] = [
            model
            for model in feature_models
            if model and not any(warehouse.relation(model) in test.sql for test in declared)
        ]
        for model in unchecked or ([] if declared else [None]):
            on_step(f"Checking {name}")
            title = f"{name} with {model}" if model and (declared or len(unchecked) > 1) else name
            findings[title] = check_study(StudyTables.of_models(warehouse, name, model), horizon)
    for test in tests:
        on_step(f"Running {test.kind} on {test.model}")
        title = test.model if test.kind == "study_checks" else f"{test.model} {test.kind}"
        if not (rows := _run(warehouse, test)).empty:
            findings[f"{title} {len(findings) + 1}" if title in findings else title] = rows
    return findings


def _is_study(warehouse: Warehouse, name: str) -> bool:
    return set(warehouse.project.render("_spell_column_names")) <= set(warehouse.model_columns(name))


def _declared_tests(warehouse: Warehouse) -> list[_DeclaredTest]:
    compiled = warehouse.dbt(
        "compile", "--indirect-selection", "empty", "--select", *(f"test_name:{kind}" for kind in _KINDS)
    )
    nodes = [result.node for result in compiled.results if result.node.resource_type == "test"]
    return [
        _DeclaredTest(
            node.test_metadata.name,
            node.attached_node.split(".")[2] if node.attached_node else ".".join(node.sources[-1]),
            node.config.severity.lower() == "warn",
            node.compiled_code,
        )
        for node in sorted(nodes, key=lambda node: node.name)
        if node.test_metadata.namespace == "atrisk"
    ]


def _run(warehouse: Warehouse, test: _DeclaredTest) -> pd.DataFrame:
    warehouse.model_columns(test.model)  # names the remedy if the model is not built
    rows = warehouse.query(test.sql)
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
