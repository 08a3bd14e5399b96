"""The spells that are at risk at the end of a day, with their features."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from atrisk._models.training_data import has_spell, is_landmarks, starting_on
from atrisk._scoring.rebuild import rebuilt_landmarks
from atrisk._tables import StudyTables


@contextlib.contextmanager
def still_at_risk(
    study: StudyTables, date: str, features: list[str], notes: list[str]
) -> Iterator[StudyTables]:
    """Each spell's `duration` is how long it has run by then, which for a landmark is 0."""
    with contextlib.ExitStack() as stack:
        if is_landmarks(study):
            if not has_spell(study, starting_on(date)):
                study = (
                    study.on_day(date)
                    if study.on_day
                    else stack.enter_context(rebuilt_landmarks(study, date, features, notes))
                )
            study = study.where(starting_on(date))
        open_on_date = f"exit_type = 'administrative' and exit_known_on is null and as_of = date '{date}'"
        at_risk = study.as_of(date).where(f"excluded is null and {open_on_date}")
        staged = stack.enter_context(study.warehouse.staged(f"select * from {at_risk.relation}"))
        yield replace(at_risk, relation=staged)
