"""Who is at risk at each event time, held as one range of risk sets per spell."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np
import pandas as pd
from scipy.sparse import coo_array


@dataclass(frozen=True)
class Outcomes:
    """One value per spell. `cause` is 0 if censored, 1 for the event and 2 or more for a competing one."""

    entry: np.ndarray
    duration: np.ndarray
    cause: np.ndarray
    stratum: np.ndarray  # Codes from 0.

    def take(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(self.entry[rows], self.duration[rows], self.cause[rows], self.stratum[rows])

    def order(self) -> np.ndarray:
        """The rows by stratum and then duration."""
        by_time = np.argsort(self.duration)
        return by_time[stable_order(self.stratum[by_time])] if self.stratum.any() else by_time


class RiskSets:
    """A risk set for each stratum and time at which one cause struck, in that order.

    A spell belongs to a run of consecutive sets. Sums over the spells of each set, and over the sets of
    each spell, are therefore running totals, and no spells-by-times matrix is needed. `outcomes` must be
    in its `order`.
    """

    def __init__(self, outcomes: Outcomes, cause: int = 1) -> None:
        self.outcomes, self.cause = outcomes, cause
        self.is_event = outcomes.cause == cause
        stratum, time = outcomes.stratum, outcomes.duration

        opens_tie = np.r_[True, (time[1:] != time[:-1]) | (stratum[1:] != stratum[:-1])]
        tie_start = np.flatnonzero(opens_tie)
        events_in_tie = np.add.reduceat(self.is_event, tie_start, dtype=np.int64)
        struck = events_in_tie > 0
        self.n_event = events_in_tie[struck]
        self.time, self.stratum = time[tie_start[struck]], stratum[tie_start[struck]]
        self.size = len(self.time)

        self._sets_in_stratum = np.bincount(self.stratum, minlength=stratum[-1] + 1)
        self._first_of_stratum = np.cumsum(self._sets_in_stratum) - self._sets_in_stratum

        self.last = np.repeat(np.cumsum(struck) - 1, np.diff(tie_start, append=len(time)))
        self.is_member = self.last >= self._first_of_stratum[stratum]
        late = np.flatnonzero(outcomes.entry > 0)  # Entry 0 includes time 0.
        before_entry = self.latest(stratum[late], outcomes.entry[late])
        self.is_member[late] = self.last[late] > before_entry
        misses_sets = self.is_member[late] & (before_entry >= self._first_of_stratum[stratum[late]])
        late, before_entry = late[misses_sets], before_entry[misses_sets]
        self.has_late_entry = len(late) > 0

        # Reading backwards in time, a spell is added at its last set and taken out before its first.
        members = np.flatnonzero(self.is_member)
        signs = np.r_[np.ones(len(members)), -np.ones(len(late))]
        places = np.r_[self.last[members], before_entry], np.r_[members, late]
        self._changes = coo_array((signs, places), shape=(self.size, len(time)))

    def pooled_by(self, group: np.ndarray, n_groups: int) -> "RiskSets":
        """The same sets, for sums that take and give a value per group in place of one per spell."""
        pooled, changes = copy(self), self._changes
        by_group = coo_array((changes.data, (changes.row, group[changes.col])), shape=(self.size, n_groups))
        pooled._changes = by_group.tocsr().tocoo()  # Adds up the entries that share a place.
        return pooled

    def latest(self, stratum: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The last set at or before each time; one before the stratum's first if there is none."""
        # NumPy orders complex numbers by the real part and then the imaginary: a search on two keys.
        return np.searchsorted(self._keys, stratum + 1j * time, side="right") - 1

    def value_at(self, totals: np.ndarray, stratum: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Read a `running_total` as a step function of time that starts at 0."""
        latest = self.latest(stratum, time)
        return np.where(latest >= self._first_of_stratum[stratum], totals[latest], 0.0)

    def sum_at_risk(self, weight: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """For each set, the sum over its spells of `weight`, or of `weight` times rows of `values`."""
        changes = self._changes @ weight if values is None else scale_columns(self._changes, weight) @ values
        return self._accumulate(np.atleast_1d(changes), backwards=True)  # SciPy gives one set as a scalar.

    def sum_handled(self, weight: np.ndarray) -> np.ndarray:
        """All that `sum_at_risk` adds and takes out on its way to each set, which bounds its rounding."""
        handled = np.bincount(self._changes.row, weight[self._changes.col], self.size)
        return self._accumulate(handled, backwards=True)

    def sum_while_at_risk(self, per_set: np.ndarray) -> np.ndarray:
        """For each spell, the sum of `per_set` over the sets that it belongs to."""
        return np.atleast_1d(self._changes.T @ self.running_total(per_set))

    def running_total(self, per_set: np.ndarray) -> np.ndarray:
        return self._accumulate(per_set.astype(float), backwards=False)

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.stratum + 1j * self.time

    def _accumulate(self, values: np.ndarray, backwards: bool) -> np.ndarray:
        """Cumulative sums in place, restarted in each stratum so that none inherits another's rounding."""
        first, count = self._first_of_stratum, self._sets_in_stratum
        step = -1 if backwards else 1
        # Long strata go one at a time and short ones side by side, so both loops are short.
        is_long = count > isqrt(self.size) // 4
        for start, length in zip(first[is_long], count[is_long], strict=True):
            run = values[start : start + length][::step]
            np.cumsum(run, axis=0, out=run)
        at, left = (first + count - 1 if backwards else first)[~is_long], count[~is_long]
        while (going := left > 1).any():
            at, left = at[going] + step, left[going] - 1
            values[at] = values.take(at, axis=0) + values.take(at - step, axis=0)
        return values


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of keys below 2**31. Sorting key and row as one integer is several times as fast."""
    return np.sort((keys.astype(np.int64) << 32) | np.arange(len(keys))) & 0xFFFFFFFF


def indicator_matrix(row: np.ndarray, present: np.ndarray, n_rows: int) -> coo_array:
    """A column per spell, with a 1 in its `row` if it is `present`."""
    spells = np.flatnonzero(present)
    return coo_array((np.ones(len(spells)), (row[spells], spells)), shape=(n_rows, len(row)))


def scale_columns(matrix: coo_array, weight: np.ndarray) -> coo_array:
    scaled = copy(matrix)
    scaled.data = matrix.data * weight[matrix.col]
    return scaled


def unobserved_stretches(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The stratum, start and end of each stretch in which nobody is at risk, though somebody enters later."""
    if not outcomes.entry.any():
        return np.empty(0, int), np.empty(0), np.empty(0)
    order = np.lexsort((outcomes.entry, outcomes.stratum))
    stratum, entry = outcomes.stratum[order], outcomes.entry[order]
    reached = pd.Series(outcomes.duration[order]).groupby(stratum).cummax()
    covered = reached.groupby(stratum).shift(fill_value=0).to_numpy()
    return stratum[entry > covered], covered[entry > covered], entry[entry > covered]
