"""The spells that are at risk at the end of a day, with their features from the user's own dbt models."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from atrisk.errors import AtriskError
from atrisk.models.training_data import is_landmarks, narrowed
from atrisk.tables import StudyTables


@contextlib.contextmanager
def still_at_risk(study: StudyTables, date: str) -> Iterator[StudyTables]:
    """Each spell's `duration` is how long it has run by then, which for a new landmark is 0."""
    with contextlib.ExitStack() as stack:
        current = _landmarks_on(study, date, stack) if is_landmarks(study) else study
        open_on_date = f"exit_type = 'administrative' and cast(exit_at as date) = date '{date}'"
        at_risk = narrowed(current.as_of(date), f"excluded is null and {open_on_date}")
        staged = stack.enter_context(study.warehouse.staged(f"select * from {at_risk.relation}"))
        yield replace(at_risk, relation=staged)


def _landmarks_on(study: StudyTables, date: str, stack: contextlib.ExitStack) -> StudyTables:
    """Runs the study and feature models again in scratch tables, with `date` as the only landmark."""
    warehouse, project = study.warehouse, study.warehouse.project
    landmark_models = project.models_calling({"landmarks"})

    @cache
    def rebuilt(name: str) -> str | None:
        """The model's scratch table, or None if no landmarks flow into it."""
        if project.node(name).resource_type != "model":
            return None
        refs = {parent: relation for parent in project.parents(name) if (relation := rebuilt(parent))}
        if not refs and name not in landmark_models:
            return None
        sql = warehouse.model_sql(name, refs, {"landmarks": {"start": date, "end": date}})
        return stack.enter_context(warehouse.staged(sql))

    def required(name: str) -> str:
        if relation := rebuilt(name):
            return relation
        raise AtriskError(
            f"{name} cannot be computed for {date}: no call of atrisk.landmarks leads to it. "
            "Build the study with atrisk.landmarks, and its features from ref() of the study."
        )

    features = required(study.features_name) if study.features_name else None
    return replace(study, relation=required(study.name), features_relation=features)
