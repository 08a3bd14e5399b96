"""What each hazard ratio means in absolute risk and restricted mean survival time."""

import numpy as np
import pandas as pd

from atrisk._inference.covariates import Design
from atrisk._inference.curves import Baseline
from atrisk._inference.risk_sets import Outcomes

AVERAGED_SPELLS = 2_000
EFFECTS = ["risk_reference", "risk", "rmst_reference", "rmst"]


def default_horizon(outcomes: Outcomes, baseline: Baseline) -> float:
    """The time that a tenth of the spells reach, or less if strata with 5% of the events end sooner."""
    reached = np.quantile(outcomes.duration, 0.9, method="lower")
    events = np.bincount(outcomes.stratum, outcomes.cause == 1)
    return float(
        min(reached, np.quantile(baseline.followed_until, 0.05, weights=events, method="inverted_cdf"))
    )


def absolute_effects(
    design: Design, baseline: Baseline, x: np.ndarray, stratum: np.ndarray, horizon: float
) -> pd.DataFrame:
    """Mean predictions for the spells, if all had each column's reference value and if all had the other.

    Spells in a stratum whose observation ends before `horizon` have no prediction and are left out.
    """
    rows = baseline.risk_order(x, stratum, horizon)
    rows = rows[(baseline.followed_until >= horizon)[stratum][rows]]
    if not len(rows):
        return pd.DataFrame(np.nan, index=design.labels, columns=EFFECTS)
    if (
        len(rows) > AVERAGED_SPELLS
    ):  # Evenly spaced in risk, these stand for all far better than a random draw.
        rows = rows[((np.arange(AVERAGED_SPELLS) + 0.5) * len(rows) / AVERAGED_SPELLS).astype(int)]
    spells = x[rows]
    log_risk = [design.contrast(spells, column) @ baseline.coef for column in range(x.shape[1])]
    curves = baseline.curves(np.concatenate(log_risk), stratum[rows], np.array([horizon]))
    means = [values.mean(axis=1).reshape(-1, 2) for values in (curves.incidence, curves.rmst)]
    return pd.DataFrame(np.hstack(means), index=design.labels, columns=EFFECTS)
