"""The score test that no coefficient changes with time: `cox.zph` of R's survival 3."""

from dataclasses import replace

import numpy as np

from atrisk._inference.estimation import Estimate
from atrisk._inference.matrices import REDUNDANT_SHARE, ChiSquare, clustered_variance, quadratic_test
from atrisk._inference.risk_sets import RiskSets


def _kaplan_meier_scale(sets: RiskSets) -> np.ndarray:
    """One minus the curve of all strata together, just before each time."""
    outcomes = replace(sets.outcomes, stratum=np.zeros_like(sets.outcomes.stratum))
    pooled = RiskSets(outcomes.take(outcomes.order()))
    survival = np.cumprod(1 - pooled.n_event / pooled.sum_at_risk(np.ones(len(pooled.last))))
    return 1 - np.r_[1.0, survival][np.searchsorted(pooled.time, sets.time)]


def _rank_scale(sets: RiskSets) -> np.ndarray:
    """The mid-rank of each time among all exits, censorings too."""
    exits = np.sort(sets.outcomes.duration)
    return (np.searchsorted(exits, sets.time, "left") + np.searchsorted(exits, sets.time, "right") + 1) / 2


TIME_SCALES = {"km": _kaplan_meier_scale, "rank": _rank_scale, "identity": lambda sets: sets.time}


def drift_tests(
    fit: Estimate, column_groups: list[np.ndarray], transform: str, subject: np.ndarray | None
) -> list[ChiSquare]:
    """For each mask over the fit's columns, test adding those columns multiplied by transformed time."""
    point, sets = fit.point, fit.point.data.sets
    time = TIME_SCALES[transform](sets)
    time = time - time[0]  # Exactly 0 throughout if all events share one time.
    time -= np.average(time, weights=sets.n_event)

    # The new terms' score, less what estimating the coefficients already accounts for.
    shared, own = point.information(time), point.information(time**2)
    explained = fit.variance @ shared
    score = point.score(time) - point.score() @ explained
    variance = own - shared @ explained
    informative = np.diag(variance) > REDUNDANT_SHARE * point.second_moment() * np.max(time**2)
    if subject is not None:
        variance = clustered_variance(
            point.score_residuals(time) - point.score_residuals() @ explained, subject
        )
    masks = [columns & informative & fit.is_finite for columns in column_groups]
    return [quadratic_test(score[mask], variance[np.ix_(mask, mask)]) for mask in masks]
