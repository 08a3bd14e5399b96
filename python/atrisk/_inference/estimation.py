"""Maximise the partial likelihood, and say which coefficients the data cannot determine."""

from dataclasses import dataclass

import numpy as np

from atrisk._inference.matrices import REDUNDANT_SHARE, independent_columns, invert
from atrisk._inference.partial_likelihood import Evaluation, PartialLikelihood
from atrisk._inference.risk_sets import RiskSets

MAX_ITERATIONS = 60
MAX_HALVINGS = 60
MAX_OVERFLOWS = 12
# Steps are measured in log hazard.
CONVERGED_STEP_PER_SPELL = 1e-14  # Just above the rounding of sums over the spells.
LOOSEST_CONVERGED_STEP = 1e-8
LONGEST_STEP = 5.0
RUNAWAY_STEP = 1e-2
FLAT_GAIN_PER_EVENT = 1e-10
PILOT_SPELLS = 40_000
PILOT_TOLERANCE = 3e-3
LARGEST_STARTING_LOG_RISK = 20.0  # Beyond it, an outlier that the pilot missed would swamp its risk sets.

CONSTANT = "not estimable: it does not vary among the spells at risk together"
COLLINEAR = "not estimable: it is a linear combination of earlier covariates"
INFINITE = "not estimable: the hazard ratio tends to 0 or infinity, as when a group has no events"
UNBOUNDED = (
    "left out of the model: it orders the events almost perfectly or has extreme values; "
    "check that it is known at the origin, or take its logarithm"
)


@dataclass(frozen=True)
class Estimate:
    """A fit on the columns `used`. An infinite coefficient stays in, at a value that acts as its limit."""

    used: np.ndarray
    point: Evaluation
    variance: np.ndarray
    notes: dict[int, str]  # By column: why it has no estimate.

    @property
    def is_finite(self) -> np.ndarray:
        return ~np.isin(self.used, list(self.notes))


@dataclass(frozen=True)
class _Climb:
    point: Evaluation
    variance: np.ndarray | None  # None if the climb did not level off.
    running_away: np.ndarray


def estimate(sets: RiskSets, x: np.ndarray, ties: str, tolerance: float | None = None) -> Estimate:
    """Fit on the centred columns of `x`, leaving out those that cannot be fitted."""
    tolerance = tolerance or min(CONVERGED_STEP_PER_SPELL * len(x), LOOSEST_CONVERGED_STEP)
    used = np.arange(x.shape[1])
    notes: dict[int, str] = {}
    while True:
        data = PartialLikelihood(sets, x.take(used, axis=1) if notes else x, ties)
        start = data.at(_pilot_coefficients(data))
        if not np.isfinite(start.loglik) or start.log_risk.max() > LARGEST_STARTING_LOG_RISK:
            start = data.at(np.zeros(len(used)))
        information, scale = start.information(), start.second_moment()
        kept = independent_columns(information, scale)
        if not kept.all():
            varies = np.diag(information) > REDUNDANT_SHARE * scale
            notes |= {used[j]: COLLINEAR if varies[j] else CONSTANT for j in np.flatnonzero(~kept)}
            used = used[kept]
            continue
        climb = _climb(start, information, tolerance)
        if climb.variance is not None:
            return Estimate(
                used, climb.point, climb.variance, notes | dict.fromkeys(used[climb.running_away], INFINITE)
            )
        worst = np.argmax(np.abs(climb.point.coef) * np.abs(data.x).max(axis=0))
        notes[used[worst]] = UNBOUNDED
        used = np.delete(used, worst)


def _climb(point: Evaluation, information: np.ndarray, tolerance: float) -> _Climb:
    """Newton's method. Near a maximum the steps shrink fast; towards infinity only the gains do."""
    n_event = point.data.sets.n_event.sum()
    spread, flat_gain = np.sqrt(point.second_moment() / n_event), FLAT_GAIN_PER_EVENT * n_event
    flat_step, overflows = np.inf, 0
    for _ in range(MAX_ITERATIONS):
        if overflows > MAX_OVERFLOWS or not _is_positive_definite(information):
            break
        variance, score = invert(information), point.score()
        step = variance @ score
        size = (np.abs(step) * spread).max(initial=0.0)
        if size < tolerance:
            return _Climb(point, variance, np.zeros(len(step), dtype=bool))
        if size > flat_step / 2 and score @ step < flat_gain:
            return _Climb(point, variance, np.abs(step) * np.ptp(point.data.x, axis=0) > RUNAWAY_STEP)
        flat_step = size if score @ step < flat_gain else np.inf

        # A rare, strong covariate would overshoot to where the likelihood is too flat to show the way back.
        allowed = LONGEST_STEP + np.abs(point.log_risk).max() / 2
        change = point.data.log_risk(step)
        share = min(1.0, allowed / np.abs(change).max())
        for halvings in range(MAX_HALVINGS):
            part = share / 2**halvings
            candidate = Evaluation(point.data, point.coef + part * step, point.log_risk + part * change)
            if not np.isfinite(candidate.loglik):
                overflows += halvings == 0
            elif candidate.loglik >= point.loglik - flat_gain:
                point, information = candidate, candidate.information()
                break
        else:
            break
    return _Climb(point, None, np.ones(len(spread), dtype=bool))


def _is_positive_definite(information: np.ndarray) -> bool:
    return bool(
        np.isfinite(information).all() and independent_columns(information, np.zeros(len(information))).all()
    )


def _pilot_coefficients(data: PartialLikelihood) -> np.ndarray:
    """A start from a sample of a large study, which saves about half of the passes over all of it."""
    coef, outcomes = np.zeros(data.x.shape[1]), data.sets.outcomes
    stride = len(data.x) // PILOT_SPELLS
    if stride < 4:
        return coef
    # Small strata are sampled whole, since a spell alone in its stratum says nothing.
    is_small = np.bincount(outcomes.stratum) < 10 * stride
    rows = np.where(is_small[outcomes.stratum], outcomes.stratum, np.arange(len(data.x))) % stride == 0
    rows = np.flatnonzero(rows)
    if not data.sets.is_event[rows].any():
        return coef
    pilot = estimate(RiskSets(outcomes.take(rows), data.sets.cause), data.x[rows], data.ties, PILOT_TOLERANCE)
    is_clear = pilot.is_finite & (pilot.point.coef**2 > np.diag(pilot.variance))
    coef[pilot.used[is_clear]] = pilot.point.coef[is_clear]
    return coef
