import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def predict():
    """Predictions for the spells 0, 1, 2, ..."""

    def make(risks, horizon, model="m"):
        return pd.DataFrame(
            {"spell_id": range(len(risks)), "model": model, "horizon": horizon, "risk": risks}
        )

    return make


@pytest.fixture
def sample():
    """Spells with tied times and risks, competing events, two strata and several spells a person."""
    random, n = np.random.default_rng(4), 120
    x, stratum = random.normal(size=n), random.integers(0, 2, n)
    event, other = 8 * np.exp(-x) * random.exponential(size=n), random.exponential(30, n)
    censoring = random.exponential(np.where(stratum, 9, 20))
    times = np.floor([censoring + 0.5, event, other])
    return pd.DataFrame(
        {
            "subject_id": range(n),
            "duration": times.min(axis=0),
            "status": np.array([1, 2, 0])[times[[1, 2, 0]].argmin(axis=0)],
            "stratum": stratum,
            "person": np.argsort(np.argsort(x)) // 3,
            "good": (1 / (1 + np.exp(-x))).round(2),
            "poor": random.random(n),
        }
    )
