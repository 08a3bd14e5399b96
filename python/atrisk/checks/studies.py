"""The checks of a study, and the few of them that stop a fit."""

from typing import Any

import pandas as pd

from atrisk.errors import AtriskError
from atrisk.tables import StudyTables


class UnsafeTraining(AtriskError):
    """A study has a wrong label or a leak, so a model of it would look better than it is."""


def check_study(study: StudyTables, horizon: float | None = None) -> pd.DataFrame:
    """The rows of the macro `study_checks`. The horizon defaults to the one that the study declares."""
    return _checks(study, horizon=study.declared_horizon if horizon is None else horizon)


def refuse_unsafe_training(study: StudyTables) -> None:
    """Raise if a feature leaks the outcome, or if a stalled source makes the labels wrong."""
    rows = _checks(study, only=["leaks", "outcome_feed"], columns=[])
    if rows["failed"].any():
        raise UnsafeTraining(f"Cannot train on {study.name}. " + " ".join(rows["message"][rows["failed"]]))


def _checks(study: StudyTables, **arguments: Any) -> pd.DataFrame:
    warehouse, features = study.warehouse, study.features_relation
    names = warehouse.schema_of(features).names if features else study.spell_columns
    found = warehouse.project.render("_checked_columns", names, features is not None)
    return warehouse.macro("study_checks", study.relation, features=features, **found | arguments)
