import numpy as np
import pandas as pd
import pytest

AS_OF = pd.Timestamp("2025-12-31")


@pytest.fixture(scope="session")
def customers():
    """Three years of signups. `wait` is the true days to churn, and churned_at is what the extract shows."""
    rng = np.random.default_rng(0)
    n = 4000
    age, x = rng.integers(0, 1096, n), rng.normal(size=n)
    wait = np.ceil(550 * np.exp(-0.8 * x) * rng.weibull(1.3, n)).astype(int)
    origin = AS_OF - pd.to_timedelta(age, "D")
    return pd.DataFrame(
        {
            "id": np.arange(n),
            "signed_up_at": origin,
            "churned_at": (origin + pd.to_timedelta(wait, "D")).where(wait <= age),
            "age": age,
            "wait": wait,
            "x": x,
            "snapshot": (wait <= age).astype(int),
            "mature": np.where(age >= 365, wait <= 365, np.nan),
        }
    )
