"""Windowed features as people compute them without atrisk, and the data to compare on.

Each peer takes `events` (subject_id, happened_at, amount), `references` (spell_id, subject_id,
reference_utc) and the windows' days, and returns spell_id and `columns`, in any row order.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from measure import Measured, measure

FIRST_DAY, AS_OF = "2023-01-01", "2024-12-31"
REFERENCES_PER_SUBJECT = 20


def columns(window_days: Sequence[int], source: str = "orders") -> list[str]:
    suffixes = [*(f"{days}d" for days in window_days), "all"]
    totals = [f"{source}_{total}_{suffix}" for total in ("count", "sum_amount") for suffix in suffixes]
    return [*totals, f"{source}_days_since_last"]


def timed(peer: Callable[..., Any], database: str, days: str, *logs: str) -> Measured:
    """As a dbt model does, the peer reads its tables from the database and writes one there."""
    import duckdb

    connection, window_days = duckdb.connect(database), [*map(int, days.split(","))]

    def read(query: str, limit: str) -> Any:
        rows = connection.sql(f"{query} {limit}")
        return rows if peer is with_range_join else rows.pl() if peer is with_polars else rows.df()

    def job(limit: str = "") -> None:
        references = read("select spell_id, subject_id, reference_utc from study", limit)
        for log in logs:
            connection.register(f"of_{log}", peer(read(f"from {log}", limit), references, window_days))
        joined = reduce(
            lambda left, log: f"{left} join {log} using (spell_id)", [f"of_{log}" for log in logs]
        )
        connection.execute(f"create or replace table theirs as select * from {joined}")

    # Imports happen in a first call, which is not timed.
    job("limit 2000")
    run = measure(job, 3)
    # A later source's columns have a suffix, since their names are taken.
    names = [
        name + (f"_{index}" if index else "") for index in range(len(logs)) for name in columns(window_days)
    ]
    totals = connection.sql(
        f"select {', '.join(f'cast(sum({name}) as double)' for name in names)} from theirs"
    )
    return Measured(run.seconds, run.megabytes, totals.fetchall()[0])


def instants(rng: np.random.Generator, size: int) -> np.ndarray:
    first, end = np.datetime64(FIRST_DAY, "us"), np.datetime64(AS_OF, "us") + np.timedelta64(1, "D")
    return first + rng.integers(0, (end - first).astype(int), size).astype("timedelta64[us]")


def make_events(n_events: int, n_subjects: int, skewed: bool = False, seed: int = 0) -> pd.DataFrame:
    """Two years of orders in no order. If skewed, 1% of the subjects place about a third of them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "subject_id": (rng.random(n_events) ** (4 if skewed else 1) * n_subjects).astype("int64"),
            "happened_at": instants(rng, n_events),
            "amount": rng.lognormal(3, 1, n_events).round(2),
        }
    )


def make_origins(n_subjects: int, timestamps: bool = False, seed: int = 1) -> pd.DataFrame:
    """Rows for atrisk.spells, with 20 reference times a subject.

    Without `timestamps` there is one spell each, for landmarks.
    """
    subjects = np.arange(n_subjects).repeat(REFERENCES_PER_SUBJECT if timestamps else 1)
    origins = instants(np.random.default_rng(seed), len(subjects)) if timestamps else pd.Timestamp(FIRST_DAY)
    return pd.DataFrame({"spell_id": np.arange(len(subjects)), "subject_id": subjects, "origin_at": origins})


def with_range_join(events: Any, references: Any, window_days: Sequence[int]) -> Any:
    """On relations of the database, so that no row leaves it."""
    starts = [f"reference_utc - interval {days} days as start_{days}" for days in window_days]
    inside = {f"{days}d": f"happened_at > start_{days}" for days in window_days}
    totals = [
        f"count(case when {condition} then happened_at end) as orders_count_{suffix},"
        f" coalesce(sum(case when {condition} then amount end), 0) as orders_sum_amount_{suffix}"
        for suffix, condition in (inside | {"all": "true"}).items()
    ]
    return events.query(
        "unused",
        f"""
        select spell_id, {", ".join(totals)},
            cast(reference_utc as date) - cast(max(happened_at) as date) as orders_days_since_last
        from (select *, {", ".join(starts)} from ({references.sql_query()})) as spells
        left join ({events.sql_query()}) as events
            on spells.subject_id = events.subject_id and happened_at <= reference_utc
        group by spell_id, reference_utc
        """,
    )


def with_pandas(events: pd.DataFrame, references: pd.DataFrame, window_days: Sequence[int]) -> pd.DataFrame:
    """Running totals, read at each window's edge with merge_asof."""
    events = events.sort_values("happened_at")
    amounts = events.groupby("subject_id", sort=False).amount
    running = events.assign(count=amounts.cumcount() + 1, sum_amount=amounts.cumsum())
    references = references.sort_values("reference_utc", ignore_index=True)

    def totals(days: int) -> pd.DataFrame:
        edges = references.assign(edge=references.reference_utc - np.timedelta64(days, "D"))
        found = pd.merge_asof(edges, running, left_on="edge", right_on="happened_at", by="subject_id")
        return found.fillna({"count": 0, "sum_amount": 0})

    now = totals(0)
    result = {
        "spell_id": now.spell_id,
        "orders_count_all": now["count"],
        "orders_sum_amount_all": now.sum_amount,
        "orders_days_since_last": (now.reference_utc.dt.normalize() - now.happened_at.dt.normalize()).dt.days,
    }
    for days in window_days:
        before = totals(days)
        result |= {f"orders_{total}_{days}d": now[total] - before[total] for total in ("count", "sum_amount")}
    return pd.DataFrame(result)


def with_polars(events: Any, references: Any, window_days: Sequence[int]) -> Any:
    """As `with_pandas`, on Polars frames sorted by subject."""
    import polars as pl

    running = events.sort("subject_id", "happened_at").select(
        "subject_id",
        "happened_at",
        count=pl.int_range(1, pl.len() + 1).over("subject_id"),
        sum_amount=pl.col("amount").cum_sum().over("subject_id"),
    )
    references = references.sort("subject_id", "reference_utc")

    def totals(days: int) -> Any:
        edges = references.select("subject_id", edge=pl.col("reference_utc") - pl.duration(days=days))
        found = edges.join_asof(
            running, left_on="edge", right_on="happened_at", by="subject_id", check_sortedness=False
        )
        return found.with_columns(pl.col("count", "sum_amount").fill_null(0))

    now = totals(0)
    result = {
        "spell_id": references["spell_id"],
        "orders_count_all": now["count"],
        "orders_sum_amount_all": now["sum_amount"],
        "orders_days_since_last": (now["edge"].dt.date() - now["happened_at"].dt.date()).dt.total_days(),
    }
    for days in window_days:
        before = totals(days)
        result |= {f"orders_{total}_{days}d": now[total] - before[total] for total in ("count", "sum_amount")}
    return pl.DataFrame(result)


def with_featuretools(
    events: pd.DataFrame, references: pd.DataFrame, window_days: Sequence[int]
) -> pd.DataFrame:
    """One feature matrix for each training window. It needs pandas 2."""
    import featuretools as ft

    subjects = pd.DataFrame({"subject_id": np.union1d(events.subject_id, references.subject_id)})
    orders = events.astype({"happened_at": "datetime64[ns]"})
    tables = ft.EntitySet()
    tables.add_dataframe(subjects, "subjects", index="subject_id")
    tables.add_dataframe(orders, "orders", index="order_id", make_index=True, time_index="happened_at")
    tables.add_relationship("subjects", "subject_id", "orders", "subject_id")
    tables.add_last_time_indexes()
    cutoffs = references.rename(columns={"reference_utc": "time"}).astype({"time": "datetime64[ns]"})

    def matrix(primitives: list[str], window: str | None) -> pd.DataFrame:
        return ft.dfs(
            entityset=tables,
            target_dataframe_name="subjects",
            agg_primitives=primitives,
            trans_primitives=[],
            max_depth=1,
            cutoff_time=cutoffs,
            training_window=window,
        )[0].set_index("spell_id")

    matrices = {f"{days}d": matrix(["count", "sum"], f"{days} days") for days in window_days}
    matrices["all"] = matrix(["count", "sum", "time_since_last"], None)
    times = cutoffs.set_index("spell_id").time
    seconds = matrices["all"]["TIME_SINCE_LAST(orders.happened_at)"].astype("float64")
    newest = times - pd.to_timedelta(seconds, "s")
    result = {"orders_days_since_last": (times.dt.normalize() - newest.dt.normalize()).dt.days}
    for suffix, found in matrices.items():
        result[f"orders_count_{suffix}"] = found["COUNT(orders)"]
        result[f"orders_sum_amount_{suffix}"] = found["SUM(orders.amount)"]
    return pd.DataFrame(result).reset_index()
