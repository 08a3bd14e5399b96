"""A hazard's periods: of one width, except that a burst of exits within one gets a period of its own.

Renewals fall on one day. Spread over its whole month, that risk would be wrong for every spell that is
scored from the middle of a month.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from atrisk._tables import StudyTables

# A burst has this many times the rate of the rest, in at most a quarter of the time, far beyond chance.
_BURST_RATE = 4.0
_BURST_EVIDENCE = 25.0
_MOST_SLICES = 366
_MOST_PERIODS_SEARCHED = 1000
# A month has at least 28 days, so that none of its slices is without one.
_SLICES_PER_UNIT = {"hour": 12, "day": 1, "week": 7, "month": 28, "year": 365}


@dataclass(frozen=True)
class Periods:
    """`whole` periods of `width`, the first `whole_to_horizon` of which reach the model's horizon."""

    whole: int
    width: float
    whole_to_horizon: int
    #: Further edges, in widths from the origin.
    cuts: tuple[float, ...] = ()

    @property
    def edges(self) -> np.ndarray:
        return np.union1d(np.arange(self.whole + 1), self.cuts)

    @property
    def count(self) -> int:
        return self.whole + len(self.cuts)

    @property
    def to_horizon(self) -> int:
        return self.whole_to_horizon + sum(cut < self.whole_to_horizon for cut in self.cuts)


def with_bursts(study: StudyTables, periods: Periods, unit: str) -> Periods:
    slices = min(int(_SLICES_PER_UNIT[unit] * periods.width), _MOST_SLICES)
    if slices < 4 or periods.whole > _MOST_PERIODS_SEARCHED:
        return periods
    per_unit = study.warehouse.sql("_double", slices / periods.width * (1 - 1e-13))
    found = study.warehouse.query(
        f"select greatest(1, ceil(duration * {per_unit})) - 1 as slice, cast(sum(stands_for) as bigint) as n,"
        f" count(case when duration <> floor(duration) then 1 end) as n_fractions from {study.relation}"
        f" where exit_type in ('event', 'competing') and duration * {per_unit} <= {periods.whole * slices} "
        "group by 1"
    )
    # Whole durations without dates were rounded, and say nothing of when in the unit a spell ended.
    if not found["n_fractions"].any() and unit != "day" and not study.has_dates:
        return periods
    exits = np.bincount(found["slice"].to_numpy(int), found["n"].to_numpy(float), periods.whole * slices)
    cuts = (
        period + cut / slices
        for period, counts in enumerate(exits.reshape(-1, slices))
        for cut in _cuts(counts)
    )
    return replace(periods, cuts=tuple(cuts))


def _cuts(counts: np.ndarray) -> Iterator[int]:
    """The edges of the likeliest burst, and of any on either side of it."""
    size, total = len(counts), counts.sum()
    if size < 4 or not total:
        return
    so_far, start, length = np.r_[0, np.cumsum(counts)], np.arange(size), np.arange(1, size // 4 + 1)[:, None]
    inside, share = so_far[np.minimum(start + length, size)] - so_far[start], length / size
    rest = total - inside
    evidence = 2 * (special.rel_entr(inside, total * share) + special.rel_entr(rest, total * (1 - share)))
    evidence[(start + length > size) | (inside / share < _BURST_RATE * rest / (1 - share))] = 0
    if evidence.max() < _BURST_EVIDENCE:
        return
    longer, first = map(int, np.unravel_index(evidence.argmax(), evidence.shape))
    end = first + longer + 1
    yield from _cuts(counts[:first])
    yield from (edge for edge in (first, end) if 0 < edge < size)
    yield from (end + cut for cut in _cuts(counts[end:]))


def spans_sql(study: StudyTables, periods: Periods) -> str:
    """`period_spans`, on a clock that is stretched so that each period has length 1."""
    if not periods.cuts:
        return study.sql("period_spans", periods=periods.whole, width=periods.width)
    warehouse, edges = study.warehouse, periods.edges
    steps = np.diff(edges)
    bends = [0, *(np.flatnonzero(steps[1:] != steps[:-1]) + 1), len(steps)]

    def number(value: float) -> str:
        return warehouse.sql("_double", f"{value:.17e}")

    def stretched(column: str) -> str:
        time = f"{column} / {number(periods.width)}"
        pieces = (
            f"when {time} <= {number(edges[last] * (1 + 1e-13))} then {first} + least({last - first},"
            f" ({time} - {number(edges[first])}) / {number(steps[first])})"
            for first, last in itertools.pairwise(bends)
        )
        return f"case {' '.join(pieces)} else {time} + {len(periods.cuts)} end as {column}"

    clock = ", ".join(map(stretched, ["entry", "duration", "followup"]))
    others = (
        "spell_id, subject_id, origin_at, origin_utc, anchor_at, unit, timezone, exit_type, cause, excluded,"
        " stands_for, spell_piece"
    )
    relation = warehouse.subquery(f"select {others}, {clock} from {study.relation}")
    return warehouse.sql("period_spans", relation, periods=periods.count)
