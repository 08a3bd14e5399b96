"""What the user asked for, checked before the file is read."""

import re
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path

import pytz

from atrisk._files import Kind
from atrisk.errors import AtriskError
from atrisk.warehouse._names import match_key, sql_name

MAX_NAME_LENGTH = 40  # with the longest model suffix, within Postgres's 63
MAX_HORIZON = 1_000_000

_ALWAYS = "name id horizon unit as_of timezone event_name origin_name subject_name"
_EXITS = "event event_value competing_value competing_name competing keep feature"
#: For each kind of table, the further options that it needs and those that it allows.
_LAYOUTS = {
    "start": ("id end", "grace competing keep feature"),
    "period": ("id", f"{_EXITS} origin ends event_from cure_after"),
    "at": ("id inactive_for", ""),
    "duration": ("", f"{_EXITS} origin followup entry subject count same_day"),
    "origin": ("", f"{_EXITS} end dropout entry subject same_day ends confirmed_after count"),
}


@dataclass(frozen=True)
class Request:
    """The fields are `atrisk init`'s options. Columns are spelled as the user spelled them."""

    name: str
    id: str | None
    event: str
    horizon: float
    unit: str = "day"
    origin: str | None = None
    as_of: date | None = None
    end: str | None = None
    duration: str | None = None
    followup: str | None = None
    entry: str | None = None
    subject: str | None = None
    dropout: str | None = None
    competing: tuple[str, ...] = ()
    event_value: tuple[str, ...] = ()
    competing_value: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    feature: tuple[str, ...] = ()
    timezone: str = "UTC"
    same_day: str = "keep"
    ends: str | None = None
    confirmed_after: str | None = None
    count: str | None = None
    start: str | None = None
    grace: str | None = None
    period: str | None = None
    event_from: float | None = None
    cure_after: int | None = None
    at: str | None = None
    inactive_for: str | None = None
    event_name: str | None = None
    origin_name: str | None = None
    subject_name: str | None = None
    competing_name: tuple[str, ...] = ()

    @property
    def layout(self) -> str:
        """The option that says what kind of table it is."""
        return next((name for name in _LAYOUTS if getattr(self, name)), "origin")

    def _check_layout(self) -> None:
        needed, allowed = _LAYOUTS[self.layout]
        for option in fields(self):
            name, flag = option.name, f"--{option.name.replace('_', '-')}"
            is_given = getattr(self, name) not in (None, (), "keep" if name == "same_day" else None)
            if name in needed.split() and not is_given:
                raise AtriskError(f"With --{self.layout}, pass {flag} too.")
            if is_given and name not in f"{_ALWAYS} {self.layout} {needed} {allowed}".split():
                raise AtriskError(f"{flag} has no meaning with --{self.layout}. Leave one of them out.")

    def __post_init__(self) -> None:
        outcomes = [self.event, self.end, self.duration, self.dropout, *self.competing]
        # In a panel, the first row's state is known at the start.
        outcomes = [] if self.period else outcomes
        outcome_keys = {match_key(column) for column in outcomes if column}
        leaks = [column for column in self.feature if match_key(column) in outcome_keys]
        problems = {
            f"--name {self.name!r} cannot name a model. Use up to {MAX_NAME_LENGTH} lower-case letters, "
            "digits and underscores, and not a word that SQL reserves.": (
                self.name != sql_name(self.name) or len(self.name) > MAX_NAME_LENGTH
            ),
            "Pass --event with the column that says when the event happened, or whether.": not self.event
            and self.layout not in ("start", "at"),
            "Give one --competing-name for each --competing-value, in the same order.": (
                len(self.competing_name) not in (0, len(self.competing_value))
            ),
            "A name cannot hold { or }, which dbt would run as code.": (
                re.search("[{}]", f"{self.event_name}{self.origin_name}{self.subject_name}")
            ),
            "Pass --event-value or --event-from, not both.": self.event_value and self.event_from is not None,
            f"--horizon must be given, above 0 and at most {MAX_HORIZON:,}.": (
                not 0 < self.horizon <= MAX_HORIZON
            ),
            "Pass --origin with the column of start dates, or --duration if the table has no dates.": (
                not self.origin and self.layout == "origin"
            ),
            "Pass --as-of with the last day that the file fully covers, such as 2025-12-31. "
            "Today is not assumed: the days since the export would count as days without an event.": (
                not self.duration and not self.as_of
            ),
            "--end and --dropout are dates, so they go with --origin and not with --duration.": (
                self.duration and (self.end or self.dropout)
            ),
            "--followup goes with --duration. With dates, it follows from --as-of.": (
                self.followup and not self.duration
            ),
            "--competing-value needs --event-value, to say which value is the event.": (
                self.competing_value and not self.event_value
            ),
            f"--timezone {self.timezone!r} is unknown. Use a name such as America/New_York.": (
                self.timezone not in pytz.all_timezones_set
            ),
            f"--feature {''.join(leaks[:1])!r} is part of the outcome, so a model would be given the answer. "
            "Leave it out.": leaks,
        }
        for message, applies in problems.items():
            if applies:
                raise AtriskError(message)
        self._check_layout()

    def columns(self) -> dict[str, Kind]:
        """The columns to read. One that has a role and is also kept is read for its role."""
        clock: Kind = "number" if self.duration else "time"
        exit_kind: Kind = "flag" if self.duration or self.period else "time_or_flag"
        roles: list[tuple[str | None, Kind]] = [
            (self.id, "text"),
            (self.subject, "text"),
            (self.duration or self.origin, clock),
            (self.event, "text" if self.event_value else exit_kind if self.event_from is None else "number"),
            (self.count, "number"),
            *((column, exit_kind) for column in (*self.competing, self.dropout)),
            *(
                (column, clock)
                for column in (
                    self.end,
                    self.entry,
                    self.followup,
                    self.ends,
                    self.start,
                    self.period,
                    self.at,
                )
            ),
            *((column, "auto") for column in (*self.keep, *self.feature)),
        ]
        kinds: dict[str, Kind] = {}
        for column, kind in roles:
            if column:
                kinds.setdefault(column, kind)
        return kinds


def default_name(file: Path) -> str:
    """A name that a model of the raw table, such as `customers`, will not have already."""
    suffix = "_study"
    return re.sub(
        "_+",
        "_",
        sql_name(Path(file.name.removesuffix(".gz").removesuffix(".zip")).stem)[
            : MAX_NAME_LENGTH - len(suffix)
        ]
        + suffix,
    )
