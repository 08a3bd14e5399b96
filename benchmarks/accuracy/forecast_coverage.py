"""How often a forecast's 95% limits hold what then happens.

Usage: python benchmarks/accuracy/forecast_coverage.py [BOOKS]
"""

import sys
import warnings

import numpy as np
import pandas as pd

import atrisk

AS_OF, AHEAD = pd.Timestamp("2025-12-31"), 6


def book(seed):
    """Spells with every exit known, and which of terms, rivals, a delay and landmarks they have."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1000, 6000))
    traits = {trait for trait in ("terms", "rivals", "delay", "landmarks") if rng.random() < 0.35}
    x, began = rng.normal(size=size), AS_OF - pd.to_timedelta(rng.integers(0, 1100, size), "D")

    def after(days):
        return began + pd.to_timedelta(np.ceil(days.clip(max=20_000)), "D")

    rows = pd.DataFrame(
        {
            "began": began,
            "x": x,
            "segment": rng.choice(["a", "b"], size),
            "value": rng.lognormal(3 + 0.3 * x, 0.8),
        }
    )
    rows["event"] = after(
        rng.uniform(600, 3000) * rng.weibull(rng.uniform(0.8, 1.3), size) * np.exp(-0.6 * x)
    )
    rows["rival"] = after(rng.exponential(1200 if "rivals" in traits else 1e9, size) * np.exp(0.3 * x))
    rows["due"] = after(rng.choice([365, 730], size)) if "terms" in traits else pd.NaT
    return rows, traits


def forecast_and_outcome(seed):
    rows, traits = book(seed)
    delay = 30 * ("delay" in traits)
    study = atrisk.spells(
        rows,
        None,
        "began",
        "event",
        AS_OF.date(),
        "month",
        {"rival": "rival"},
        ends="due" if "terms" in traits else None,
        confirmed_after=f"{delay} days" if delay else None,
        keep=["x", "segment", "value"],
    )
    if "landmarks" in traits:
        study = study.landmarks("1 month", "2024-01-31").features_as_of(keep=["x", "tenure"])
        model = study.fit(horizon=AHEAD)
    else:
        study = study.features_as_of(keep=["x"])
        model = study.fit(horizon=12, curve_to=24 if "terms" in traits else 30)
    exit_on = rows[["event", "rival", "due"]].min(axis=1)
    lost = rows[
        (exit_on > AS_OF - pd.Timedelta(days=delay))
        & (exit_on == rows["event"])
        & (exit_on <= AS_OF + pd.offsets.MonthEnd(AHEAD))
    ]
    for group, by, own in [("all", None, lost), ("one segment", "segment", lost[lost["segment"] == "a"])]:
        row = study.forecast(model, [AHEAD], "value", by, force=True).iloc[0]
        for name, outcome in {"events": len(own), "value": own["value"].sum()}.items():
            held = row[f"{name}_lower"] <= outcome <= row[f"{name}_upper"]
            yield {
                "group": group,
                "measure": name,
                "held": held,
                "forecast": row[name],
                "outcome": outcome,
                "traits": ", ".join(sorted(traits)),
            }


def main(books=500, first_seed=1000):
    warnings.simplefilter("ignore", atrisk.AtriskWarning)
    rows = pd.DataFrame(
        row for seed in range(int(books)) for row in forecast_and_outcome(int(first_seed) + seed)
    )
    for keys in (["group", "measure"], ["traits"]):
        means = rows.assign(ratio=rows["outcome"] / rows["forecast"]).groupby(keys)[["held", "ratio"]].mean()
        print(means.round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
