"""Studies and audits of frames: the macros of the same names, on an in-memory DuckDB."""

from __future__ import annotations

import datetime
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from atrisk._study import Study
from atrisk.errors import AtriskWarning
from atrisk.warehouse import Warehouse
from atrisk.warehouse._given_frames import Frame

Unit = Literal["hour", "day", "week", "month", "year"]
SameDay = Literal["keep", "exclude"]
Day = str | datetime.date

# Exclusions that follow from the study's own settings.
_BY_DESIGN = "'origin_after_as_of', 'same_day_exit', 'never_at_risk', 'origin_after_observed_until'"


def spells(
    subjects: Frame,
    id: str | None = None,
    origin: str | None = None,
    event: str | None = None,
    as_of: Day | None = None,
    unit: Unit = "day",
    competing: Mapping[str, str] | None = None,
    dropout: str | None = None,
    entry: str | None = None,
    observed_until: str | None = None,
    subject: str | None = None,
    same_day: SameDay = "keep",
    timezone: str = "UTC",
    keep: Sequence[str] = (),
    ends: str | None = None,
    confirmed_after: str | None = None,
    count: str | None = None,
) -> Study:
    """A study of a frame with a row for each subject, and dates.

    `origin`, `event` and `as_of` are required: the columns with the start and with the time of the event,
    if it has come, and the last day that is fully observed. With no `id`, rows are numbered from 1. Column
    arguments are names or SQL, and `keep` lists those to group by or to learn from.
    """
    warehouse = Warehouse.in_memory()
    times = {
        "origin": origin,
        "event": event,
        "dropout": dropout,
        "entry": entry,
        "observed_until": observed_until,
        "ends": ends,
    }
    rows, columns = warehouse.given(
        subjects, id=id, competing=competing, subject=subject, keep=keep, count=count, **times
    )
    return _study(
        warehouse,
        "spells",
        rows,
        **columns,
        as_of=as_of,
        unit=unit,
        same_day=same_day,
        timezone=timezone,
        confirmed_after=confirmed_after,
    )


def spells_from_durations(
    subjects: Frame,
    id: str | None = None,
    duration: str | None = None,
    event: str | None = None,
    unit: Unit = "day",
    competing: Mapping[str, str] | None = None,
    entry: str | None = None,
    followup: str | None = None,
    subject: str | None = None,
    keep: Sequence[str] = (),
    count: str | None = None,
) -> Study:
    """A study of a frame without dates.

    `duration` and `event` are required: the time observed, and whether it ended in the event. Give
    `followup`, the time from the start to the extract, if you have it: it tells young spells from dropouts.
    """
    warehouse = Warehouse.in_memory()
    times = {"duration": duration, "event": event, "entry": entry, "followup": followup}
    rows, columns = warehouse.given(
        subjects, id=id, competing=competing, subject=subject, keep=keep, count=count, **times
    )
    return _study(warehouse, "spells_from_durations", rows, **columns, unit=unit)


def spells_from_activity(
    activity: Frame,
    id: str,
    at: str,
    inactive_for: str,
    as_of: Day,
    unit: Unit = "day",
    recurrent: bool = True,
    subjects: Frame | None = None,
    origin: str | None = None,
    event: str | None = None,
    competing: Mapping[str, str] | None = None,
    timezone: str = "UTC",
    keep: Sequence[str] = (),
    same_day: SameDay = "keep",
) -> Study:
    """A study of a log, in which the event is a silence of `inactive_for`, such as "90 days".

    `origin`, `event`, `competing` and `keep` are columns of `subjects`, which has the same `id`.
    """
    warehouse = Warehouse.in_memory()
    rows, columns = warehouse.given(activity, id=id, at=at)
    theirs: dict[str, Any] = {"origin": origin, "event": event, "competing": competing, "keep": keep}
    if subjects is not None:
        subjects, theirs = warehouse.given(subjects, id=id, **theirs)
    settings: dict[str, Any] = {
        "inactive_for": inactive_for,
        "as_of": as_of,
        "unit": unit,
        "recurrent": recurrent,
    }
    settings |= {"subjects": subjects, "timezone": timezone, "same_day": same_day}
    return _study(warehouse, "spells_from_activity", rows, **columns | theirs | settings)


def spells_from_events(
    origins: Frame,
    events: Frame,
    id: str | None = None,
    subject: str | None = None,
    origin: str | None = None,
    event: str | None = None,
    as_of: Day | None = None,
    unit: Unit = "day",
    event_subject: str | None = None,
    where: str | None = None,
    competing: Mapping[str, str] | None = None,
    dropout: str | None = None,
    same_day: SameDay = "keep",
    timezone: str = "UTC",
    keep: Sequence[str] = (),
    same_day_event: bool | str | None = None,
    event_id: str | None = None,
) -> Study:
    """A study in which each row of `origins` ends at its `subject`'s next row of `events`.

    `subject`, `origin`, `event` and `as_of` are required. The two frames may be one.
    """
    warehouse = Warehouse.in_memory()
    starts = {
        "id": id,
        "subject": subject,
        "origin": origin,
        "competing": competing,
        "dropout": dropout,
        "keep": keep,
    }
    ends = {"event": event, "event_subject": event_subject or subject, "where": where, "event_id": event_id}
    later: dict[str, Any] = ends | {"same_day_event": same_day_event}
    rows, columns = warehouse.given(origins, **starts | (later if events is origins else {}))
    others, later = (rows, {}) if events is origins else warehouse.given(events, **later)
    settings = {"as_of": as_of, "unit": unit, "same_day": same_day, "timezone": timezone}
    return _study(warehouse, "spells_from_events", rows, others, **columns | later | settings)


def spells_from_periods(
    periods: Frame,
    id: str,
    start: str,
    end: str,
    as_of: Day,
    grace: str = "1 day",
    unit: Unit = "day",
    competing: Mapping[str, str] | None = None,
    recurrent: bool = True,
    timezone: str = "UTC",
    keep: Sequence[str] = (),
) -> Study:
    """A study of subscriptions, policies or contracts, each of which covers `start` through `end`.

    The event is the end of cover, when no period starts within `grace` of it. A later one starts a new spell.
    """
    warehouse = Warehouse.in_memory()
    rows, columns = warehouse.given(periods, id=id, start=start, end=end, competing=competing, keep=keep)
    settings = {"as_of": as_of, "grace": grace, "unit": unit, "recurrent": recurrent, "timezone": timezone}
    return _study(warehouse, "spells_from_periods", rows, **columns | settings)


def spells_from_panel(
    panel: Frame,
    id: str,
    period: str,
    event: str,
    as_of: Day,
    origin: str | None = None,
    competing: Mapping[str, str] | None = None,
    ends: str | None = None,
    cure_after: int | None = None,
    unit: Unit = "month",
    keep: Sequence[str] = (),
    timezone: str = "UTC",
) -> Study:
    """A study of a frame with a row for each subject and `period`, which is one `unit` dated at its end.

    `event` and `competing` are conditions, such as "days_past_due >= 90". Rows that stop are a dropout.
    """
    warehouse = Warehouse.in_memory()
    named = {"period": period, "event": event, "origin": origin, "competing": competing, "ends": ends}
    rows, columns = warehouse.given(panel, id=id, keep=keep, **named)
    settings = {"as_of": as_of, "cure_after": cure_after, "unit": unit, "timezone": timezone}
    return _study(warehouse, "spells_from_panel", rows, **columns | settings)


def audit(
    relation: Frame,
    label: str,
    origin: str,
    as_of: Day,
    horizon: float | None = None,
    unit: Unit = "day",
    event: str | None = None,
    weight: str | None = None,
    subject: str | None = None,
    features: Sequence[str] = (),
    group_by: Sequence[str] = (),
    other_columns: Sequence[str] = (),
    timezone: str = "UTC",
) -> pd.DataFrame:
    """Whether the label of a training table is censored: a row for each sign of it, with `failed` and why.

    With `horizon` and `event`, the time of the event, it also gives the correct rate.
    """
    warehouse = Warehouse.in_memory()
    lists = {"features": features, "group_by": group_by, "other_columns": other_columns}
    rows, columns = warehouse.given(
        relation, label=label, origin=origin, event=event, weight=weight, subject=subject, **lists
    )
    return warehouse.macro(
        "label_audit", rows, **columns, as_of=as_of, horizon=horizon, unit=unit, timezone=timezone
    )


def _study(warehouse: Warehouse, macro: str, *relations: str, **arguments: Any) -> Study:
    given = {name: value for name, value in arguments.items() if value is not None}
    study = Study(warehouse, "study", warehouse.kept(warehouse.sql(macro, *relations, **given)))
    faults = warehouse.arrow(
        f"select excluded, count(*) as n from {study.relation} where excluded not in ({_BY_DESIGN}) group by "
        "1 order by 1"
    ).to_pylist()
    if faults:
        counts = ", ".join(f"{fault['excluded']} {fault['n']:,}" for fault in faults)
        warnings.warn(
            f"Some rows are unusable ({counts}), and are left out of every result. `study.spells()` shows "
            "them, with the reason in `excluded`.",
            AtriskWarning,
            stacklevel=3,
        )
    return study
