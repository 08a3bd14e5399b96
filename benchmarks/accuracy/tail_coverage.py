"""`extrapolate` at twice the follow-up, on known tails.

Usage: python benchmarks/accuracy/tail_coverage.py [DRAWS]
"""

import sys

import numpy as np
import pandas as pd

import atrisk

FOLLOWUP = 24
#: Lifetimes, from a generator, a number between 0 and 1 that sets the shape, and their count.
TAILS = {
    "beta-geometric": lambda rng, u, n: rng.geometric(rng.beta(0.5 + u, 15, n).clip(1e-9)),
    "weibull": lambda rng, u, n: 40 * rng.weibull(0.6 + 1.2 * u, n),
    "log-logistic": lambda rng, u, n: 30 * np.exp(rng.logistic(size=n) / (0.9 + u)),
    "cure": lambda rng, u, n: np.where(rng.random(n) < 0.2 + 0.4 * u, 1e6, 12 * rng.weibull(1.1, n)),
    "log-normal": lambda rng, u, n: rng.lognormal(3.3, 0.8 + u, n),
    "gamma": lambda rng, u, n: rng.gamma(0.6 + 2 * u, 35 / (0.6 + 2 * u), n),
    "two kinds": lambda rng, u, n: rng.exponential(np.where(rng.random(n) < 0.2 + 0.3 * u, 5, 70)),
    "gompertz": lambda rng, u, n: (
        np.log1p(rng.exponential(size=n) * (0.01 + 0.03 * u) / 0.015) / (0.01 + 0.03 * u)
    ),
}


def draw(name, seed):
    rng = np.random.default_rng(seed)
    shape, size = rng.random(), int(rng.choice([500, 2000, 10_000]))
    truth = np.mean(TAILS[name](rng, shape, 400_000) > 2 * FOLLOWUP)
    followup = rng.integers(1, FOLLOWUP + 1, size) if rng.random() < 0.5 else FOLLOWUP
    rows = pd.DataFrame({"lifetime": TAILS[name](rng, shape, size), "followup": followup})
    row = (
        atrisk.spells_from_durations(rows, duration="lifetime", event="true", followup="followup")
        .extrapolate([2 * FOLLOWUP])
        .iloc[0]
    )
    return {
        "tail": name,
        "covered": row["lower"] <= truth <= row["upper"],
        "error": abs(row["survival"] - truth),
        "width": row["upper"] - row["lower"],
    }


def main(draws=60, first_seed=1000):
    rows = pd.DataFrame(draw(name, int(first_seed) + seed) for name in TAILS for seed in range(int(draws)))
    print(rows.groupby("tail", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
