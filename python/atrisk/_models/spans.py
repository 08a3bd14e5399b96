"""The periods in which each spell was at risk, held as one row per spell."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Spans:
    """Spell i is at risk in periods first[i] to last[i], which count from 1.

    Its last period has weight last_weight[i], and ended[i] says whether the cause struck in it.
    """

    first: np.ndarray
    last: np.ndarray
    last_weight: np.ndarray
    ended: np.ndarray

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, rows: np.ndarray | slice) -> Spans:
        return Spans(self.first[rows], self.last[rows], self.last_weight[rows], self.ended[rows])

    def for_next_cause(self, ended: np.ndarray) -> Spans:
        """The spans of another cause, which can strike in a period only if this one has not.

        Taking causes in turn factorises the likelihood exactly, so incidences never sum to more than 1.
        """
        return replace(self, last_weight=np.where(self.ended, 0.0, self.last_weight), ended=ended)

    def within(self, first: int, last: int) -> tuple[np.ndarray, Spans]:
        """The positions of the spells that are at risk in some period from first to last, and those parts."""
        rows = np.flatnonzero((self.first <= last) & (self.last >= first))
        kept = self[rows]
        cut = kept.last > last
        return rows, Spans(
            np.maximum(kept.first, first),
            np.minimum(kept.last, last),
            np.where(cut, 1.0, kept.last_weight),
            kept.ended & ~cut,
        )

    def events(self, periods: int) -> np.ndarray:
        """The number of events in each period."""
        return np.bincount(self.last[self.ended] - 1, minlength=periods)

    def survivors(self, periods: int) -> np.ndarray:
        """The weight of the spells that were at risk in each period and had no event in it."""
        arrivals = np.bincount(self.first - 1, minlength=periods)
        departures = np.bincount(self.last - 1, minlength=periods)
        in_last = np.bincount(self.last - 1, self.last_weight * ~self.ended, minlength=periods)
        return np.cumsum(arrivals - departures) + in_last

    def expand(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows of `person_periods`, as (the spell's position, period, event, weight)."""
        lengths = self.last - self.first + 1
        ends = np.cumsum(lengths)
        spell = np.repeat(np.arange(len(self)), lengths)
        period = np.arange(len(spell)) + np.repeat(self.last - ends + 1, lengths)
        event, weight = np.zeros(len(spell), dtype=bool), np.ones(len(spell))
        event[ends - 1], weight[ends - 1] = self.ended, self.last_weight
        return spell, period, event, weight
