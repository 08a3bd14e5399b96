"""The censoring lab's customers. The dbt model `lab` decides who drops out."""

import numpy as np
import pandas as pd

MEASUREMENT_NOISE = 0.25


def lab_customers(seed: int = 0, n: int = 10_000) -> pd.DataFrame:
    """Customers whose latent risk sets their time of churn. An analyst sees it only with noise."""
    random = np.random.default_rng(seed)
    latent_risk = random.normal(size=n)
    return pd.DataFrame(
        {
            "customer_id": np.arange(1, n + 1),
            "latent_risk": latent_risk,
            "measured_risk": latent_risk + MEASUREMENT_NOISE * random.normal(size=n),
            "true_time": random.exponential(30 * np.exp(-latent_risk)),
            "neutral_dropout_time": random.exponential(24, n),
            "followup": random.uniform(12, 48, n),
        }
    )
