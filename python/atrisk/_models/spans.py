"""The periods in which each spell was at risk, held as one row per spell."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Spans:
    """Spell i is at risk in periods first[i] to last[i], which count from 1.

    Its last period has weight last_weight[i], and ended[i] says whether the cause struck in it.
    An episode may begin within a period, and first_weight[i] is then its exposure there.
    """

    first: np.ndarray
    last: np.ndarray
    last_weight: np.ndarray
    ended: np.ndarray
    first_weight: np.ndarray

    @cached_property
    def missed(self) -> np.ndarray:
        """The part of its first period that a span of several was not at risk in."""
        return np.where(self.first < self.last, 1 - self.first_weight, 0)

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, rows: np.ndarray | slice) -> Spans:
        return Spans(
            self.first[rows],
            self.last[rows],
            self.last_weight[rows],
            self.ended[rows],
            self.first_weight[rows],
        )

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
            np.where(cut, np.where(kept.first == last, kept.first_weight, 1.0), kept.last_weight),
            kept.ended & ~cut,
            np.where(kept.first < first, 1.0, kept.first_weight),
        )

    def events(self, periods: int) -> np.ndarray:
        """The number of events in each period."""
        return np.bincount(self.last[self.ended] - 1, minlength=periods)

    def survivors(self, periods: int) -> np.ndarray:
        """The weight of the spells that were at risk in each period and had no event in it."""
        arrivals = np.bincount(self.first - 1, minlength=periods)
        departures = np.bincount(self.last - 1, minlength=periods)
        in_last = np.bincount(self.last - 1, self.last_weight * ~self.ended, minlength=periods)
        return np.cumsum(arrivals - departures) + in_last - np.bincount(self.first - 1, self.missed, periods)

    def survived(self, periods: np.ndarray) -> np.ndarray:
        """Spans by `periods`: the weight with which each was at risk and had no event."""
        first, last = self.first[:, None], self.last[:, None]
        weight = ((first <= periods) & (periods < last)) - (periods == first) * self.missed[:, None]
        return weight + (periods == last) * (self.last_weight * ~self.ended)[:, None]

    def expand(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows of `person_periods`, as (the spell's position, period, event, weight)."""
        lengths = self.last - self.first + 1
        ends = np.cumsum(lengths)
        spell = np.repeat(np.arange(len(self)), lengths)
        period = np.arange(len(spell)) + np.repeat(self.last - ends + 1, lengths)
        event, weight = np.zeros(len(spell), dtype=bool), np.ones(len(spell))
        weight[ends - lengths] = self.first_weight
        event[ends - 1], weight[ends - 1] = self.ended, self.last_weight
        return spell, period, event, weight
