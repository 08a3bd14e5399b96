"""The checks of a study, and the few of them that stop a fit."""

from dataclasses import replace
from typing import Any

import pandas as pd

from atrisk import contract
from atrisk.errors import CheckFailed
from atrisk.tables import StudyTables


class UnsafeTraining(CheckFailed):
    """A study has a wrong label or a leak, so a model of it would look better than it is."""


def check_study(study: StudyTables, horizon: float | None = None) -> pd.DataFrame:
    """The rows of the macro `study_checks`. The horizon defaults to the one that the study declares."""
    return _checks(study, horizon=study.declared_horizon if horizon is None else horizon)


def refuse_unsafe_training(study: StudyTables) -> None:
    """Raise if a feature leaks the outcome, or if a stalled source makes the labels wrong."""
    tables = [_checks(study, only=["leaks", "outcome_feed"], columns=[])]
    tables += [_checks(earlier, only=["leaks"], columns=[]) for earlier in _with_earlier_features(study)]
    rows = pd.concat(tables).drop_duplicates("message")
    if rows["failed"].any():
        raise UnsafeTraining(f"Cannot train on {study.name}. " + " ".join(rows["message"][rows["failed"]]))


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
    found = warehouse.project.render("_checked_columns", study.feature_source_columns, features is not None)
    return warehouse.macro("study_checks", study.relation, features=features, **found | arguments)
