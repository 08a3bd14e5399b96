"""From a request and its file to the rows to store and the call that makes them a study.

Only names made by `sql_name`, numbers and checked options reach the call. Values stay in the rows.
"""

import re
from dataclasses import dataclass
from datetime import datetime, time
from itertools import zip_longest
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from atrisk._files import FileOptions, Table, Unreadable, read_table
from atrisk._scaffold.request import Request
from atrisk._scaffold.words import declared_words
from atrisk._study import Study
from atrisk.errors import AtriskError
from atrisk.warehouse import Warehouse
from atrisk.warehouse._names import match_key, sql_name
from atrisk.warehouse._standalone import Standalone


@dataclass(frozen=True)
class Plan:
    request: Request
    rows: pa.Table
    macro: str
    arguments: dict[str, Any]
    #: Each kept column as it was asked for, and its name in the study.
    kept: dict[str, str]
    features: list[str]
    notes: list[str]

    @property
    def words(self) -> dict[str, Any]:
        return declared_words(self.request)


def plan_study(path: Path, request: Request, options: FileOptions) -> Plan:
    try:
        table = read_table(
            path,
            request.columns(),
            options,
            as_of=request.as_of,
            timezone=request.timezone,
            unit=request.unit,
        )
    except Unreadable as error:
        if not request.event or match_key(error.header) != match_key(request.event):
            raise
        raise AtriskError(
            f"{error} If the column holds statuses, name the event's with --event-value."
        ) from error
    plan = _Planner(request, table).plan()
    # The macro judges its arguments before anything is written.
    Standalone().render(plan.macro, "export", **plan.arguments)
    return plan


def study_of(plan: Plan) -> Study:
    """The study in memory, as `init` would build it."""
    warehouse = Warehouse.in_memory()
    relation = warehouse.kept(warehouse.sql(plan.macro, warehouse.kept(plan.rows), **plan.arguments))
    return Study(warehouse, plan.request.name, relation).declare(horizon=plan.request.horizon, **plan.words)


class _Planner:
    def __init__(self, request: Request, table: Table) -> None:
        self.request = request
        self.names = table.names
        self.columns = {name: table.data[name] for name in table.data.column_names}
        self.notes = list(table.notes)
        self.id = self.names[request.id] if request.id else sql_name("row number", self.columns)
        if not request.id:
            self.columns = {self.id: pa.array(np.arange(1, len(table.data) + 1))} | self.columns

    def plan(self) -> Plan:
        request = self.request
        macro, timing = self._call()
        kept, ids = self._kept(), self.columns[self.id].drop_null()
        if request.layout in ("origin", "duration") and len(ids.unique()) < len(ids):
            self.notes.append(
                f"Some values of {request.id!r} repeat. If one subject can start several times, name that "
                "column with --subject and leave --id out."
            )
        arguments = {
            "id": self.id,
            "subject": self._optional(request.subject),
            **timing,
            **{name: self._optional(getattr(request, name)) for name in ("entry", "ends", "count")},
            **{
                name: getattr(request, name)
                for name in ("confirmed_after", "grace", "cure_after", "inactive_for", "unit")
            },
            "keep": [name if name == alias else f"{name} as {alias}" for name, alias in kept.items()],
        }
        return Plan(
            request,
            pa.table(self.columns),
            macro,
            {name: value for name, value in arguments.items() if value},
            {column: kept[self.names[column]] for column in (*request.keep, *request.feature)},
            list(dict.fromkeys(kept[self.names[column]] for column in request.feature)),
            self.notes,
        )

    def _call(self) -> tuple[str, dict[str, Any]]:
        """The macro for this kind of table, and its arguments about time."""
        request, calendar = (
            self.request,
            {"as_of": str(self.request.as_of), "timezone": self.request.timezone},
        )
        if request.at:
            return "spells_from_activity", {"at": self.names[request.at], **calendar}
        if request.start:
            cover = {"start": self.names[request.start], "end": self._optional(request.end)}
            return "spells_from_periods", {**cover, "competing": self._competing_columns({}), **calendar}
        event, competing = self._exits()
        if request.period:
            rows = {"period": self.names[request.period], "origin": self._optional(request.origin)}
            condition = event if request.event_from is None else f"{event} >= {request.event_from!r}"
            return "spells_from_panel", {**rows, "event": condition, "competing": competing, **calendar}
        if request.duration:
            return "spells_from_durations", self._durations(event, competing)
        return "spells", self._dates(event, competing)

    def _optional(self, column: str | None) -> str | None:
        return self.names[column] if column else None

    def _kept(self) -> dict[str, str]:
        """Each kept column, and its name in the study."""
        names = dict.fromkeys(self.names[column] for column in (*self.request.keep, *self.request.feature))
        kept = {name: name for name in names}
        standard = Standalone().render("_spell_column_names")
        for name in names:
            if name in standard:
                kept[name] = sql_name(name, [*standard, *kept.values()])
                self.notes.append(f"A study has its own {name!r}, so yours is kept as {kept[name]!r}.")
        return kept

    def _exits(self) -> tuple[str, dict[str, str]]:
        """The column of the event, and that of each competing cause."""
        request, competing = self.request, dict[str, str]()
        event = status = self.names[request.event]
        if request.event_value:
            self._note_other_statuses(status)
            event = self._add_status_flag(status, request.event_value, "event")
        else:
            self._fill_blank_flags(event)
        for value, name in zip_longest(request.competing_value, request.competing_name):
            named = name or (value if value[:1].isalpha() else f"{status} {value}")
            cause = sql_name(named, ["event", *competing])
            competing[cause] = self._add_status_flag(status, (value,), cause)
        return event, self._competing_columns(competing)

    def _competing_columns(self, competing: dict[str, str]) -> dict[str, str]:
        for name in (self.names[column] for column in self.request.competing):
            competing[sql_name(re.sub("_(at|on|date)$", "", name), ["event", *competing])] = name
        return competing

    def _note_other_statuses(self, status: str) -> None:
        request = self.request
        found = _statuses(self.columns[status]).unique().drop_null().to_pylist()
        named = _statuses(pa.array([*request.event_value, *request.competing_value])).to_pylist()
        for value in named:
            if value not in found:
                raise AtriskError(f"Column {request.event!r} never says {value!r}. Use one of {found[:20]}.")
            if named.count(value) > 1:
                raise AtriskError(f"The status {value!r} is named twice. Give it one meaning.")
        if others := [value for value in found if value not in named]:
            self.notes.append(
                f"In {request.event!r}, these mean that nothing has happened yet: {others[:20]}."
            )

    def _add_status_flag(self, status: str, values: tuple[str, ...], cause: str) -> str:
        statuses = _statuses(self.columns[status])
        name = sql_name(f"is {cause}", self.columns)
        self.columns[name] = pc.if_else(
            statuses.is_null(), None, pc.is_in(statuses, _statuses(pa.array(values)))
        )
        return name

    def _is_flag(self, name: str) -> bool:
        return pa.types.is_boolean(self.columns[name].type)

    def _fill_blank_flags(self, name: str) -> None:
        """In a column of ticks, an empty cell is a no. Beside written noes, it is unknown."""
        flags = self.columns[name]
        if self._is_flag(name) and flags.null_count and pc.all(flags).as_py():
            self.columns[name] = flags.fill_null(False)
            self.notes.append(f"Column {self.request.event!r} never says no, so its empty cells mean no.")

    def _durations(self, event: str, competing: dict[str, str]) -> dict[str, Any]:
        request = self.request
        if request.origin or request.as_of:
            self.notes.append("With --duration the study has no dates, so --origin and --as-of are not used.")
        if not request.followup:
            self.notes.append(
                "With no --followup, every row without an exit counts as a dropout. If any ends before the "
                "horizon, `label` is NULL throughout: use `ipcw_label` with `ipcw_weight`."
            )
        return {
            "duration": self._optional(request.duration),
            "event": event,
            "competing": competing,
            "followup": self._optional(request.followup),
        }

    def _dates(self, event: str, competing: dict[str, str]) -> dict[str, Any]:
        request = self.request
        if self._is_flag(event) and request.end:
            self._refuse_rows(self.columns[event].is_null(), f"no value in {request.event!r}", "Fill it in")
        dropouts = [self._time_of(self.names[request.dropout])] if request.dropout else []
        if request.end:
            dropouts.append(self._last_seen(self.names[request.end], [event, *competing.values()]))
        return {
            "origin": self._optional(request.origin),
            "event": self._time_of(event),
            "competing": {cause: self._time_of(name) for cause, name in competing.items()},
            "dropout": f"coalesce({', '.join(dropouts)})" if len(dropouts) > 1 else "".join(dropouts),
            "as_of": str(request.as_of),
            "timezone": request.timezone,
            "same_day": request.same_day if request.same_day != "keep" else None,
        }

    def _time_of(self, name: str) -> str:
        """SQL for when an exit happened: its own column of dates, or the end date where it says yes."""
        if not self._is_flag(name):
            return name
        if not self.request.end:
            raise AtriskError(
                f"Column {self._spelling(name)!r} says whether it happened, but not when. Add --end with the "
                "column of end dates, or --duration with the column of times since the start."
            )
        end = self.names[self.request.end]
        undated = pc.and_(self.columns[name], self.columns[end].is_null())
        problem = f"an exit in {self._spelling(name)!r} but no date in {self.request.end!r}"
        self._refuse_rows(undated, problem, "Add the date")
        return f"case when {name} then {end} end"

    def _last_seen(self, end: str, exits: list[str]) -> str:
        """SQL for the dropout of a row that has no exit and ends before the last day."""
        assert self.request.as_of
        last_day = str(self.request.as_of)
        if getattr(self.columns[end].type, "tz", None):
            last_day = str(datetime.combine(self.request.as_of, time(), ZoneInfo(self.request.timezone)))
        no_exit = [f"{name} is not true" if self._is_flag(name) else f"{name} is null" for name in exits]
        return f"case when {' and '.join(no_exit)} and {end} < '{last_day}' then {end} end"

    def _spelling(self, name: str) -> str:
        """As the user spelled it. A column made here comes from --event."""
        return next((column for column, known in self.names.items() if known == name), self.request.event)

    def _refuse_rows(self, faulty: pa.ChunkedArray, problem: str, remedy: str) -> None:
        ids = self.columns[self.id].filter(faulty)
        if len(ids):
            more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
            raise AtriskError(
                f"There is {problem} for the id {ids[0].as_py()!r}{more}, which would count as no event. "
                f"{remedy}, or delete the row."
            )


def _statuses(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The same for `Churned` and `churned`, and for `1` and `1.0`."""
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), r"^(\d+)[.,]0+$", r"\1")
