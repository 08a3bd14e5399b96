import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def mixed_rows(request):
    """Spells with every awkward kind of feature, a competing event, dropout and young spells."""
    rng = np.random.default_rng(0)
    n = getattr(request, "param", 1500)
    x, plan = rng.normal(size=n), rng.choice(["basic", "pro", "o'brien {{ x }}"], n)
    times = np.column_stack(
        [
            rng.exponential(14, n) * np.exp(-x - (plan == "basic")),
            rng.exponential(40, n),
            rng.exponential(50, n),
        ]
    )
    return pd.DataFrame(
        {
            "subject_id": range(n),
            "duration": times.min(axis=1),
            "followup": rng.uniform(0, 30, n),
            "outcome": np.array([1, 2, 0])[times.argmin(axis=1)],
            "x": x,
            "x_again": 2 * x,
            "Plan Name": plan,
            "weight": np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(0, 2, n)),
            "event": rng.random(n) < 0.5,
        }
    )


@pytest.fixture
def study_of(lab):
    """A study of rows with `outcome` (0, 1, or 2 for a competing event), whose other columns are features."""

    def make(rows):
        own = ("subject_id", "entry", "duration", "followup", "outcome")
        keep = [lab.warehouse.quote(name) for name in rows if name not in own]
        return lab.durations(rows, event="outcome = 1", competing={"other": "outcome = 2"}, keep=keep)

    return make


@pytest.fixture(scope="session")
def customers():
    """Three years of sign-ups up to 2025-12-31, with churn that depends on `seats` and not on `noise`."""
    rng = np.random.default_rng(0)
    n = 3000
    signed_up = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 1096, n), "D")
    seats = rng.integers(1, 20, n)
    churned = signed_up + pd.to_timedelta(np.ceil(rng.exponential(60 * np.exp(seats / 5))), "D")
    return pd.DataFrame(
        {
            "customer_id": range(n),
            "signed_up_on": signed_up.date,
            "churned_on": pd.Series(churned.date).where(churned <= "2025-12-31", None),
            "seats": seats,
            "noise": rng.normal(size=n),
            "plan": rng.choice(["basic", "pro"], n),
        }
    )
