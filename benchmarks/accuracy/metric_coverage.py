"""How often the metrics' 95% limits cover the truth. Each sample is one group of a single query.

python benchmarks/accuracy/metric_coverage.py [SAMPLES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

import atrisk
from atrisk.warehouse import Warehouse, create_project

HORIZON = 180
MEAN_DAYS_TO_DROPOUT = 300
START = pd.Timestamp("2020-01-01")
#: The subjects in a sample, and the days on which each one still at risk is scored.
DESIGNS = {"independent spells": (400, [0]), "stacked landmarks": (250, [0, 30, 60, 90, 120])}


def daily_rate(x: np.ndarray) -> np.ndarray:
    return np.exp(0.8 * x) / 400


def risks(x: np.ndarray, noise: np.ndarray) -> dict[str, np.ndarray]:
    """Two models that see x through less and more noise."""
    return {
        name: -np.expm1(-HORIZON * daily_rate(x + blur * noise))
        for name, blur in {"a": 0.4, "b": 1.1}.items()
    }


def truth(days: list[int]) -> dict[str, float]:
    """By quadrature. Times are exponential, so x alone sets the chance of the event after any landmark."""
    quantiles = norm.ppf((np.arange(1000) + 0.5) / 1000)
    x, noise = (axis.ravel() for axis in np.meshgrid(quantiles, quantiles))
    mass = sum(np.exp(-day * (daily_rate(x) + 1 / MEAN_DAYS_TO_DROPOUT)) for day in days)
    chance = -np.expm1(-HORIZON * daily_rate(x))
    scores = {}
    for model, risk in risks(x, noise).items():
        order = np.argsort(risk)
        events, controls = (mass * chance)[order], (mass * (1 - chance))[order]
        scores[model] = {
            "brier": np.average((chance - risk) ** 2 + chance * (1 - chance), weights=mass),
            "auc": np.average(controls.cumsum() - controls / 2, weights=events) / controls.sum(),
        }
    return scores["a"] | {
        f"{name}_difference": value - scores["b"][name] for name, value in scores["a"].items()
    }


def draw(samples: int, size: int, random: np.random.Generator) -> pd.DataFrame:
    n = samples * size
    x, noise = random.normal(size=(2, n))

    def exit_date(rate: np.ndarray | float) -> pd.DatetimeIndex:
        return START + pd.to_timedelta(np.ceil(random.exponential(size=n) / rate).clip(max=9999), "D")

    exits = {"event_at": exit_date(daily_rate(x)), "dropout_at": exit_date(1 / MEAN_DAYS_TO_DROPOUT)}
    return pd.DataFrame(
        {"id": range(n), "draw": np.arange(n) // size, "origin": START} | exits | risks(x, noise)
    )


def coverage(warehouse: Warehouse, design: str, samples: int) -> dict[str, float]:
    size, days = DESIGNS[design]
    with warehouse.staged(draw(samples, size, np.random.default_rng(0))) as subjects:
        study = warehouse.sql(
            "spells",
            subjects,
            id="id",
            origin="origin",
            event="event_at",
            dropout="dropout_at",
            as_of="2021-12-31",
            keep=["draw", "a", "b"],
        )
        if len(days) > 1:
            first, last = (str((START + pd.Timedelta(days=day)).date()) for day in (days[0], days[-1]))
            study = warehouse.sql(
                "landmarks", warehouse.subquery(study), every=f"{days[1]} days", start=first, end=last
            )
        with warehouse.staged(study) as spells:
            a, b = (
                f"select spell_id, '{name}' as model, {HORIZON} as horizon, {name} as risk from {spells}"
                for name in "ab"
            )
            alone = warehouse.macro("evaluate", spells, warehouse.subquery(a), group_by=["draw"])
            paired = warehouse.macro(
                "compare_models",
                spells,
                warehouse.subquery(f"{a} union all {b}"),
                group_by=["draw"],
                reference="b",
            )
    rows = alone.merge(paired[paired.reference == "b"], on="draw")
    return {
        name: ((rows[f"{name}_lower"] <= value) & (value <= rows[f"{name}_upper"])).sum() / samples
        for name, value in truth(days).items()
    }


if __name__ == "__main__":
    n_samples = int(sys.argv[1]) if sys.argv[1:] else 2000
    with tempfile.TemporaryDirectory() as directory:
        project = create_project(Path(directory), {"type": "duckdb", "path": "coverage.duckdb"})
        with atrisk.connect(project) as connection:
            print(pd.DataFrame({design: coverage(connection, design, n_samples) for design in DESIGNS}))
