"""Survival, incidence and restricted mean survival time from cause-specific Cox fits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from atrisk._inference.estimation import Estimate
from atrisk._inference.partial_likelihood import LARGEST_LOG_RISK
from atrisk._inference.risk_sets import stable_order

# Survival is exact at any time. Incidence among competing events and RMST are sums over event times, which
# are gathered into this many steps when there are more.
MAX_STEPS = 256
BLOCK_CELLS = 65_536


class Curves(NamedTuple):
    """The last two axes of each are spells and times."""

    survival: np.ndarray
    incidence: np.ndarray
    rmst: np.ndarray


class Baseline:
    """The cumulative hazard of each cause, the event first, for a spell whose centred covariates are 0."""

    def __init__(self, fits: list[Estimate], n_columns: int) -> None:
        self._sets = [fit.point.data.sets for fit in fits]
        self._cumulative = [fit.point.data.sets.running_total(fit.point.hazard) for fit in fits]
        self.coef = np.zeros((n_columns, len(fits)))
        for cause, fit in enumerate(fits):
            self.coef[fit.used, cause] = fit.point.coef

        outcomes = self._sets[0].outcomes
        self.followed_until = outcomes.duration[np.cumsum(np.bincount(outcomes.stratum)) - 1]
        self._exits = np.sort(outcomes.duration[outcomes.cause > 0])
        self._exit_totals = np.r_[0.0, np.cumsum(self._exits)]
        self._step_ends = self._exits[np.diff(self._exits, prepend=-1.0) > 0]
        if len(self._step_ends) > MAX_STEPS:
            # Half are even in events and half in time, so no step holds many events or lasts long.
            shares = np.linspace(0, 1, MAX_STEPS // 2)
            by_events = self._exits[(shares * (len(self._exits) - 1)).astype(int)]
            self._step_ends = np.union1d(by_events, shares * self._exits[-1])

    def risk_order(self, x: np.ndarray, stratum: np.ndarray, time: float) -> np.ndarray:
        """The spells in order of the event's cumulative hazard at `time`."""
        strata = np.arange(len(self.followed_until))
        baseline = self._sets[0].value_at(self._cumulative[0], strata, np.array(time))
        hazard = np.exp(np.minimum(x @ self.coef[:, 0], LARGEST_LOG_RISK)) * baseline[stratum]
        # The leading bits of numbers that are not negative sort as the numbers do.
        return stable_order(hazard.view(np.int64) >> 32)

    def curves(
        self,
        log_risk: np.ndarray,
        stratum: np.ndarray,
        times: np.ndarray,
        start: np.ndarray | None = None,
        end: np.ndarray | None = None,
    ) -> Curves:
        """Curves for `x @ coef`, shaped (scenarios, spells, causes), given each spell's survival to `start`.
        After a spell's `end` they are flat.

        They are NaN after the last time at which anyone in the spell's stratum was observed.
        """
        result = np.empty((3, *log_risk.shape[:2], len(times)))
        begin = -1.0 if start is None else start.min(initial=np.inf)
        starts = np.full(len(stratum), begin) if start is None else start
        ends = np.full(len(stratum), times.max()) if end is None else end
        are_alike = end is None and (starts == begin).all()
        # Each time takes the grid's steps before it and then the rest of the way, so its value does not
        # depend on which other times were asked for.
        grid = np.r_[begin, self._step_ends[(self._step_ends > begin) & (self._step_ends <= times.max())]]
        n_steps, steps_before = len(grid) - 1, np.searchsorted(grid, times, side="right") - 1
        edges, opening = np.r_[grid, times], np.r_[np.arange(n_steps), steps_before]
        moment = self._mean_exit(edges[opening], edges[1:])
        takes = (np.arange(n_steps)[:, None] < steps_before).astype(float)

        def total(per_step: np.ndarray) -> np.ndarray:
            return per_step[:, :n_steps] @ takes + per_step[:, n_steps:]

        for rows, cumulative in self._blocks(stratum, edges, starts, ends, are_alike):
            if not are_alike:
                own = edges.clip(starts[rows, None], ends[rows, None])
                moment = self._mean_exit(own[:, opening], own[:, 1:])
            added = cumulative[:, :, 1:] - cumulative[:, :, opening]
            for scenario, risk in enumerate(np.exp(np.minimum(log_risk[:, rows], LARGEST_LOG_RISK))):
                survival = np.exp(np.einsum("ic,cit->it", -risk, cumulative))
                exits = survival.take(opening, axis=1) - survival[:, 1:]
                event_free = survival[:, len(grid) :]
                rmst = times * event_free + total(exits * moment) - starts[rows, None].clip(0)
                if len(self._sets) > 1:  # A step's exits are shared among the causes by their hazards.
                    hazard = np.einsum("ic,cit->it", risk, added)
                    exits *= risk[:, :1] * added[0] / np.where(hazard > 0, hazard, 1.0)
                result[:, scenario, rows] = event_free, total(exits), rmst
        unobserved = np.minimum(times, ends[:, None]) > self.followed_until[stratum, None]
        result[:, :, unobserved | (times < starts[:, None])] = np.nan
        return Curves(*result)

    def _blocks(
        self, stratum: np.ndarray, edges: np.ndarray, starts: np.ndarray, ends: np.ndarray, are_alike: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few spells at a time, with their hazards since their start as (causes, spells, edges)."""
        order, size = np.argsort(stratum), max(1, BLOCK_CELLS // len(edges))
        for first in range(0, len(order), size):
            rows = order[first : first + size]
            strata, position = np.unique(stratum[rows], return_inverse=True)
            table = self._hazards_at(strata[:, None], edges)[:, position]
            if not are_alike:
                limits = (
                    self._hazards_at(stratum[rows, None], times[rows, None]) for times in (starts, ends)
                )
                table = table.clip(*limits)
            yield rows, table - table[:, :, :1]

    def _hazards_at(self, stratum: np.ndarray, times: np.ndarray) -> np.ndarray:
        causes = zip(self._sets, self._cumulative, strict=True)
        return np.array([sets.value_at(totals, stratum, times) for sets, totals in causes])

    def _mean_exit(self, after: np.ndarray, until: np.ndarray) -> np.ndarray:
        """The mean time of the exits within each step."""
        low, high = np.searchsorted(self._exits, [after, until], side="right")
        mean = (self._exit_totals[high] - self._exit_totals[low]) / np.maximum(high - low, 1)
        return np.clip(mean, after, until)
