"""Each model's error against the true 12-month risk on held-out customers, averaged over seeds 1 to SEEDS.

Usage: python benchmarks/accuracy/model_simulation.py [SEEDS] [SCENARIO ...]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import atrisk
from atrisk._demo.simulation import HORIZON, WEIBULL_SHAPE, simulate, true_risk
from atrisk.warehouse import create_project

DEFAULT = {name: {"construction": name} for name in ("hazard", "fixed_horizon", "ipcw")}
OTHERS = {f"hazard, {name}": {"estimator": name} for name in ("linear", "boosted")}
MARGINAL = {
    f"{name}, marginal": DEFAULT[name] | {"censoring": "marginal"} for name in ("fixed_horizon", "ipcw")
}


def published(customers, random):
    return customers


def non_linear(customers, random):
    """The same churn, driven by x1 squared and by x1 times x2."""
    x1, x2 = random.normal(size=(2, len(customers)))
    drivers = x1**2 - 1, x1 * x2
    risk = true_risk(*drivers)
    rate = np.maximum(-np.log1p(-np.minimum(risk, 1 - 1e-15)), 1e-15)
    time = HORIZON * (random.exponential(size=len(customers)) / rate) ** (1 / WEIBULL_SHAPE)
    return customers.assign(x1=x1, x2=x2, true_time=time, true_risk=risk)


def competing(customers, random):
    """A competing event whose rate rises with x2. The truth is the incidence, by the midpoint rule."""
    rate = np.exp(0.5 * customers["x2"].to_numpy()) / 30
    grid = np.linspace(0, HORIZON, 121)
    churned = np.array([true_risk(customers["x1"], customers["x2"], time) for time in grid])
    incidence = (np.diff(churned, axis=0) * np.exp(-np.outer((grid[1:] + grid[:-1]) / 2, rate))).sum(axis=0)
    return customers.assign(competing_time=random.exponential(1 / rate), true_risk=incidence)


def dropout(customers, random):
    """Customers who are likely to churn are also likely to be lost."""
    return customers.assign(dropout_time=random.exponential(15 * np.exp(-0.8 * customers["x1"])))


SCENARIOS = {
    "published": (published, DEFAULT | OTHERS),
    "non_linear": (non_linear, DEFAULT | OTHERS),
    "competing": (competing, DEFAULT),
    "dropout": (dropout, DEFAULT | MARGINAL),
}


def errors(connection, scenario, seed, n=20_000, models=None):
    """Per model, the mean absolute error and the bias on one draw."""
    change, all_models = SCENARIOS[scenario]
    customers = simulate(seed, n).assign(competing_time=1e6, dropout_time=1e6)
    customers = change(customers, np.random.default_rng([seed, 1]))
    train, test = customers[~customers["held_out"]], customers[customers["held_out"]]
    first_exit = "least(true_time, competing_time, dropout_time)"
    with connection.staged(train) as table:
        spells = connection.sql(
            "spells_from_durations",
            table,
            id="customer_id",
            duration=first_exit,
            event=f"true_time = {first_exit}",
            competing={"other": f"competing_time = {first_exit}"},
            followup="followup",
            unit="month",
            keep=["x1", "x2"],
        )
        with connection.staged(spells) as relation, warnings.catch_warnings(action="ignore"):
            study = atrisk.Study(connection, "simulation", relation)
            missed = pd.DataFrame(
                {
                    name: study.fit(horizon=HORIZON, **all_models[name]).predict(test) - test["true_risk"]
                    for name in models or all_models
                }
            )
    return pd.DataFrame({"mean absolute error": missed.abs().mean(), "bias": missed.mean()})


def main(seeds=20, *scenarios):
    with tempfile.TemporaryDirectory() as folder, atrisk.connect(create_project(Path(folder))) as connection:
        for scenario in scenarios or SCENARIOS:
            draws = [errors(connection, scenario, seed) for seed in range(1, int(seeds) + 1)]
            print(f"\n{scenario}\n{(sum(draws) / len(draws)).round(4)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
