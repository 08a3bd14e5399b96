"""From raw tables to a judged model, with Polars, scikit-learn and scikit-survival."""

from typing import Any

import numpy as np
import pandas as pd
from peers import features, time_to_event

PERIOD_DAYS, WINDOW_DAYS = 30, (7, 30, 90)


def make_customers(events: pd.DataFrame, size: int) -> pd.DataFrame:
    """One spell each. Those who ordered in the 90 days before their origin stay longer."""
    rng = np.random.default_rng(2)
    origin = pd.Series(features.instants(rng, size))
    before = origin[events.subject_id].to_numpy() - events.happened_at.to_numpy()
    recent = np.bincount(
        events.subject_id, (before >= np.timedelta64(0)) & (before < np.timedelta64(90, "D")), size
    )
    days = np.ceil(400 * np.exp(0.3 * recent) * rng.weibull(1.2, size)).clip(max=5000)
    return pd.DataFrame(
        {
            "subject_id": np.arange(size),
            "origin_at": origin,
            "churned_at": origin + pd.to_timedelta(days, "D"),
        }
    )


def with_best_mix(events: Any, customers: Any) -> list[float]:
    import polars as pl

    began, end = pl.col("origin_at").dt.date(), pl.lit(features.AS_OF).str.to_date()
    spells = customers.select(
        "subject_id",
        spell_id="subject_id",
        reference_utc="origin_at",
        duration=(pl.min_horizontal(pl.col("churned_at").dt.date(), end) - began).dt.total_days()
        / PERIOD_DAYS,
        event=pl.col("churned_at").dt.date() <= end,
        followup=(end - began).dt.total_days() / PERIOD_DAYS,
    )
    found = features.with_polars(events, spells, WINDOW_DAYS).fill_null(strategy="mean")
    rows, names = spells.join(found, on="spell_id").to_pandas(), features.columns(WINDOW_DAYS)
    inputs = ((rows[names] - rows[names].mean()) / rows[names].std()).to_numpy()
    rows = rows.assign(segment=0, risk=time_to_event.expanded_logistic(rows, inputs, len(rows)))
    mature = rows[rows.followup >= time_to_event.HORIZON]
    # scikit-survival needs those who reach the horizon to be seen beyond it.
    return time_to_event.metrics_with_scikit_survival(
        mature.assign(duration=mature.duration + 1e-6 * ~mature.event)
    )
