"""Divides a study into what a model may learn from and what it is judged on."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

from atrisk.errors import AtriskError
from atrisk.models.training_data import among_subjects, has_spell, is_landmarks, narrowed
from atrisk.tables import StudyTables

# A test set has at least this many events, and as many known survivors.
MIN_TEST_OUTCOMES = 100
MAX_SPLITS = 50
HELD_OUT_SUBJECTS = 0.25


@dataclass(frozen=True)
class Split:
    """`date` is the last day that training sees. It is None for a split by subject."""

    train: StudyTables
    test: StudyTables
    date: datetime.date | None


def split_by_subject(study: StudyTables) -> Split:
    held_out = among_subjects(study, HELD_OUT_SUBJECTS, "test")
    return Split(narrowed(study, f"not {held_out}"), narrowed(study, held_out), None)


def splits_in_time(study: StudyTables, horizon: float, count: int) -> list[Split]:
    """Up to `count` splits, earliest first. Each tests the mature spells that begin before the next."""
    if isinstance(count, bool) or not isinstance(count, int) or not 1 <= count <= MAX_SPLITS:
        raise AtriskError(f"splits cannot be {count!r}. Give a whole number from 1 to {MAX_SPLITS}.")
    # The last day that is over when a spell begins. A landmark begins at the end of its own day.
    eve = "cast(origin_at as date)" + ("" if is_landmarks(study) else " - 1")
    days = study.warehouse.arrow(
        f"select {eve} as eve, count(case when label_status = 'event' then 1 end) as events,"
        " count(case when label_status = 'event_free' then 1 end) as survivors"
        f" from ({study.sql('labels', horizon=horizon)}) as labels"
        " where origin_at is not null group by 1 order by 1 desc"
    ).to_pylist()

    splits: list[Split] = []
    events = survivors = 0
    for day in days:
        events, survivors = events + day["events"], survivors + day["survivors"]
        if min(events, survivors) < MIN_TEST_OUTCOMES:
            continue
        train = study.as_of(day["eve"])
        if not _has_history(train, horizon):
            break
        window = f"{eve} >= date '{day['eve']}'" + (f" and {eve} < date '{splits[0].date}'" if splits else "")
        splits.insert(0, Split(train, narrowed(study, f"{window} and followup >= {horizon!r}"), day["eve"]))
        if len(splits) == count:
            break
        events = survivors = 0
    return splits


def _has_history(train: StudyTables, horizon: float) -> bool:
    """Whether, by the split, some spell had lasted a whole horizon and some event had come within one."""
    return has_spell(train, f"duration >= {horizon!r}") and has_spell(
        train, f"exit_type = 'event' and duration <= {horizon!r}"
    )
