"""The checks of a study, and the few of them that stop a fit."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from atrisk import _contract as contract
from atrisk._tables import StudyTables
from atrisk.errors import CheckFailed

_SCANNED_SPELLS = 50_000
_SUSPECT = ["feature_measured_after_event", "feature_updated_in_place"]


class UnsafeTraining(CheckFailed):
    """A study has a wrong label or a leak, so a model of it would look better than it is."""


def check_study(study: StudyTables, horizon: float | None = None) -> pd.DataFrame:
    """The rows of the macro `study_checks`. The horizon defaults to the one that the study declares."""
    return _checks(study, horizon=study.declared_horizon if horizon is None else horizon)


def refuse_unsafe_training(study: StudyTables, horizon: float | None = None) -> list[str]:
    """Raise if a feature leaks the outcome or the labels are wrong. Returns what is only suspect."""
    tables = [_checks(study, only=["rows", "leaks", "outcome_feed"], columns=[])]
    tables += [_checks(earlier, only=["leaks"], columns=[]) for earlier in _with_earlier_features(study)]
    if not any(_stopping(rows) for rows in tables):
        tables.append(_scan_of_sample(study, horizon))
    rows = pd.concat(tables).drop_duplicates("message")
    if messages := _stopping(rows):
        raise UnsafeTraining(f"Cannot train on {study.name}. " + " ".join(messages))
    return list(rows["message"][rows["signature"].isin(_SUSPECT) & (rows["status"] == "warning")])


def refuse_distorted_rates(study: StudyTables, checks: pd.DataFrame) -> None:
    """Raise if so many rows are unusable that no rate from the rest can be trusted."""
    if messages := _stopping(checks[checks["signature"].isin(["excluded_rows", "biased_by_exclusions"])]):
        raise CheckFailed(f"{study.name} gives no sound rate. " + " ".join(messages))


def _stopping(rows: pd.DataFrame) -> list[str]:
    """A few unusable rows stop nothing. If they are many, their reasons are part of the message."""
    failed = rows[rows["failed"]]
    if "biased_by_exclusions" not in set(failed["signature"]):
        failed = failed[failed["signature"] != "excluded_rows"]
    return list(failed["message"])


def _scan_of_sample(study: StudyTables, horizon: float | None) -> pd.DataFrame | None:
    """What gives the outcome away shows in a sample. Dates are no features, so they are passed over."""
    warehouse = study.warehouse
    source = study.features_relation or study.relation
    dates = [field.name for field in warehouse.schema_of(source) if pa.types.is_temporal(field.type)]
    columns = [warehouse.quote(name) for name in study.feature_columns if name not in dates]
    if not columns:
        return None
    spells = warehouse.arrow(f"select count(*) from {study.relation}")[0][0].as_py()
    sample = study.sampled(min(1.0, _SCANNED_SPELLS / max(spells, 1)))
    with warehouse.staged(f"select * from {sample.relation}") as staged:
        scanned = replace(study, relation=staged, features_relation=study.features_relation or staged)
        return _checks(scanned, only=["columns"], columns=columns, horizon=horizon)


def _with_earlier_features(study: StudyTables) -> list[StudyTables]:
    """A feature model may drop the columns that show a leak, so those that it reads are checked too."""
    warehouse, graph = study.warehouse, study.warehouse.graph
    if study.name not in graph or not study.features_name or study.features_name not in graph:
        return []
    read = {node.name for node in graph.ancestors(graph[study.features_name])}
    return [
        replace(study, features_name=name, features_relation=warehouse.relation(name))
        for name in contract.feature_builders(warehouse, study.name)
        if name in read and "spell_id" in warehouse.model_columns(name)
    ]


def _checks(study: StudyTables, **arguments: Any) -> pd.DataFrame:
    warehouse, features = study.warehouse, study.features_relation
    found = warehouse.host.render("_checked_columns", study.feature_source_columns, features is not None)
    found["accept"] = study.accepted
    return warehouse.macro("study_checks", study.relation, features=features, **found | arguments)
