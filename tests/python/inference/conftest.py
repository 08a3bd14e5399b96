import numpy as np
import pandas as pd
import pytest

from atrisk._inference.cox_model import CoxModel, CoxSettings
from atrisk._inference.sample import Sample, repeated_subjects


@pytest.fixture(scope="session")
def sample_of():
    """Rows in the reference layout as a sample, for tests that need no warehouse."""

    def make(rows):
        subject = repeated_subjects(rows.subject_id)
        return Sample(
            rows.entry.to_numpy(float), rows.duration.to_numpy(float), rows.status.to_numpy(), subject, rows
        )

    return make


@pytest.fixture(scope="session")
def fit(sample_of):
    return lambda rows, covariates, **settings: CoxModel(sample_of(rows), CoxSettings(covariates, **settings))


@pytest.fixture(scope="session")
def simulate():
    """Exponential times whose log hazard is 0.5 x - 0.5 z, censored uniformly."""

    def make(n, seed=0, competing=False):
        random = np.random.default_rng(seed)
        x, z = random.normal(size=n), random.integers(0, 2, n)
        other = random.exponential(20 * np.exp(x)) if competing else np.full(n, np.inf)
        times = np.array([random.uniform(0, 30, n), random.exponential(10 * np.exp(0.5 * (z - x))), other])
        outcome = {"entry": 0.0, "duration": times.min(axis=0), "status": times.argmin(axis=0)}
        return pd.DataFrame({"subject_id": np.arange(n), **outcome, "x": x, "z": z})

    return make
