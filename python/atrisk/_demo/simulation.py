"""Simulated customers whose true risk of churn is known.

The design and the order of the draws are those of the article "Censored Labels in Supervised Learning",
so seed 0 gives its customers.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

EXTRACT_MONTH = 36
HORIZON = 12
WEIBULL_SHAPE = 1.3
HELD_OUT_SHARE = 0.25


def true_risk(x1: ArrayLike, x2: ArrayLike, horizon: float = HORIZON) -> NDArray[np.float64]:
    """The probability of churn within `horizon` months of signup."""
    return -np.expm1(-((horizon / _scale(x1, x2)) ** WEIBULL_SHAPE))


def simulate(seed: int = 0, n: int = 20_000) -> pd.DataFrame:
    """One row per customer, in drawn order. Times are in months.

    An extract at month 36 shows `customer_id`, `x1`, `x2`, `followup` (time since signup), `duration`
    and `churned`. `held_out` marks the test set. The truth, which no extract shows, is `true_time`,
    and for churn within 12 months `true_label` and `true_risk`.
    """
    random = np.random.default_rng(seed)
    followup = EXTRACT_MONTH - random.uniform(0, EXTRACT_MONTH, n)
    x1 = random.normal(size=n)
    x2 = random.normal(size=n)
    true_time = _scale(x1, x2) * random.weibull(WEIBULL_SHAPE, n)
    held_out = random.random(n) < HELD_OUT_SHARE
    return pd.DataFrame(
        {
            "customer_id": np.arange(1, n + 1),
            "x1": x1,
            "x2": x2,
            "followup": followup,
            "duration": np.minimum(true_time, followup),
            "churned": true_time <= followup,
            "held_out": held_out,
            "true_time": true_time,
            "true_label": (true_time <= HORIZON).astype(int),
            "true_risk": true_risk(x1, x2),
        }
    )


def _scale(x1: ArrayLike, x2: ArrayLike) -> NDArray[np.float64]:
    return 18 * np.exp(-0.8 * np.asarray(x1, dtype=float) + 0.6 * np.asarray(x2, dtype=float))
