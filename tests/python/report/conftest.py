import numpy as np
import pandas as pd
import pytest

from support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def loans():
    """600 dated loans that default, prepay or are sold, with a known risk score."""
    random = np.random.default_rng(0)
    n = 600
    risk = random.uniform(0.05, 0.9, n)
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 540, n), "D")

    def after(mean_days):
        return opened + pd.to_timedelta(np.ceil(random.exponential(mean_days, n)), "D")

    return pd.DataFrame(
        {
            "id": [f"loan-{index:05d}" for index in range(n)],
            "opened_at": opened,
            "defaulted_at": after(-180 / np.log1p(-risk)),
            "prepaid_at": after(900),
            "sold_at": after(700),
            "grade": np.where(risk > 0.5, "low", "high"),
            "risk": risk,
        }
    )
