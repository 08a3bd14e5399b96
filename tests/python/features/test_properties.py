"""Every aggregate against a plain loop, and what must never change a feature."""

import math

import numpy as np
import pandas as pd
import pytest

import atrisk
from support.lab import assert_close

pytestmark = pytest.mark.engines

WINDOWS = {
    "36 hours": ("36h", pd.Timedelta(hours=36)),
    "10 days": ("10d", pd.DateOffset(days=10)),
    "1 month": ("1mo", pd.DateOffset(months=1)),
    "all": ("all", None),
}
AGGREGATES = {
    "windows": list(WINDOWS),
    "sum": ["amount"],
    "avg": ["amount"],
    "min": ["amount"],
    "max": ["amount"],
    "count_distinct": ["item"],
    "last": ["amount", "item"],
    "tie_break": "serial",
}
DAY_END = pd.Timedelta(days=1) - pd.Timedelta(microseconds=1)


def times(rng, size, dates):
    """Local times on a coarse grid, so that many tie, across February's end and a change of clocks."""
    days = pd.Timestamp("2023-02-10") + pd.to_timedelta(rng.integers(0, 55, size), "D")
    return days if dates else days + pd.to_timedelta(rng.choice([0, 12, 21], size), "h")


def log(rng, size, dates):
    happened = times(rng, size, dates)
    amount = rng.normal(size=size) * 10.0 ** rng.integers(-6, 16, size)
    return pd.DataFrame(
        {
            "who": rng.choice([0, 1, 2, 9], size, p=[0.7, 0.2, 0.05, 0.05]),
            "happened": happened,
            "loaded": happened + pd.to_timedelta(rng.choice([-1, 0, 0, 2, 20], size), "D"),
            "amount": np.where(rng.random(size) < 0.15, np.nan, amount),
            "item": rng.choice([*"abcdefghijklmnop", None], size),
            "serial": rng.permutation(size),
        }
    )


def typed(rows, dates):
    return rows.assign(happened=rows.happened.dt.date, loaded=rows.loaded.dt.date) if dates else rows


def by_loop(rows, who, cutoff, zone, late):
    def back(offset):
        if isinstance(offset, pd.Timedelta):
            return (cutoff.tz_localize(zone) - offset).tz_localize(None)
        return cutoff - offset

    rows = rows[(rows.who == who) & (rows.happened <= cutoff) & ((rows.loaded <= cutoff) | (not late))]
    result = {}
    for suffix, offset in WINDOWS.values():
        inside = rows if offset is None else rows[rows.happened > back(offset)]
        amounts = inside.amount.dropna().tolist()
        result |= {
            f"e_count_{suffix}": len(inside),
            f"e_sum_amount_{suffix}": math.fsum(amounts),
            f"e_avg_amount_{suffix}": math.fsum(amounts) / len(amounts) if amounts else None,
            f"e_min_amount_{suffix}": min(amounts, default=None),
            f"e_max_amount_{suffix}": max(amounts, default=None),
            f"e_count_distinct_item_{suffix}": inside["item"].nunique(),
        }
    for latest in rows.sort_values(["happened", "serial"]).tail(1).itertuples():
        result |= {
            "e_last_amount": latest.amount,
            "e_last_item": latest.item,
            "e_days_since_last": (cutoff.date() - latest.happened.date()).days,
            "_e_last_seen_at": latest.happened,
        }
    return result


@pytest.mark.parametrize(
    ("seed", "origin_dates", "event_dates", "zone", "late", "lag"),
    [
        pytest.param(0, False, False, "America/New_York", True, 0, marks=pytest.mark.spark_short),
        (1, False, False, "UTC", False, 0),
        (2, True, True, "Europe/Berlin", False, 2),
        (3, True, False, "Asia/Kathmandu", False, 0),
        (4, False, True, "America/New_York", True, 3),
        (5, True, True, "UTC", True, 0),
    ],
)
def test_features_equal_a_loop(
    lab, starting, events, features, seed, origin_dates, event_dates, zone, late, lag
):
    rng = np.random.default_rng(seed)
    rows, origins = log(rng, 300, event_dates), times(rng, 120, origin_dates)
    owners = rng.choice(4, len(origins), p=[0.7, 0.1, 0.1, 0.1])
    source = events(
        lab.table(typed(rows, event_dates)),
        known_at="loaded" if late else None,
        lag=f"{lag} days" if lag else None,
        **AGGREGATES,
    )
    actual = features(starting(origins.date if origin_dates else origins, owners, timezone=zone), source)

    if event_dates:
        rows = rows.assign(happened=rows.happened + DAY_END, loaded=rows.loaded + DAY_END)
    cutoffs = origins + DAY_END * int(origin_dates) - pd.Timedelta(days=lag)
    expected = pd.DataFrame(
        by_loop(rows, who, cutoff, zone, late) for who, cutoff in zip(owners, cutoffs, strict=True)
    )
    expected = expected.astype(dict.fromkeys(expected.select_dtypes("datetime"), "datetime64[us]"))
    pd.testing.assert_frame_equal(
        actual.reset_index(drop=True), expected, check_like=True, check_dtype=False, rtol=1e-15, atol=1e-15
    )


@pytest.mark.parametrize("known_at", [None, "loaded"])
def test_later_rows_and_row_order_change_no_digit(lab, starting, events, features, known_at):
    rng = np.random.default_rng(6)
    rows, origins = log(rng, 2000, False), times(rng, 80, False)
    limit = pd.Timestamp("2023-03-15 12:00")
    spells, earlier = starting(origins, rng.choice(3, len(origins))), origins <= limit
    future = (rows.happened > limit) | ((rows.loaded > limit) & bool(known_at))
    extremes = rows[future].assign(amount=rng.choice([1e300, -1e18, 1e-40, np.inf], future.sum()), item="z")

    def built(table):
        return features(spells, events(lab.table(table), known_at=known_at, **AGGREGATES))

    original = built(rows)
    pd.testing.assert_frame_equal(built(rows.sample(frac=1, random_state=0)), original, check_exact=True)
    for changed in (rows[~future], pd.concat([extremes, rows[~future], extremes])):
        result = built(changed)
        pd.testing.assert_frame_equal(result[earlier], original[earlier], check_exact=True, check_dtype=False)
        assert not result[~earlier].equals(original[~earlier])


def test_one_busy_subject_needs_no_pairs(lab, events, features):
    """Event n is at minute n, and spell n starts at minute 4n: a range join would make 450 million pairs."""
    minutes = pd.date_range("2024-01-01", periods=60_000, freq="min")
    origins = lab.table({"n": range(15_000), "who": 1, "began": minutes[::4]})
    spells = lab.build("spells", origins, "n", "began", "cast(null as date)", "2025-01-01", subject="who")
    rows = lab.table({"who": 1, "happened": minutes, "n": range(len(minutes))})
    source = events(
        rows,
        windows=["2 weeks"],
        min=["n"],
        count_distinct=["n"],
        last=["n"],
        known_at="happened + interval '1 minute'",
        # Always true, but planners then expect few rows, and are tempted to loop.
        where="n % 1 = 0 and n + who > 0",
    )
    result, latest = features(spells, source)[1:], np.arange(4, 60_000, 4) - 1
    earliest = np.maximum(latest + 2 - 14 * 24 * 60, 0)
    assert result.e_last_n.tolist() == latest.tolist()
    assert result.e_min_n_2w.tolist() == earliest.tolist()
    assert result.e_count_distinct_n_2w.tolist() == (latest - earliest + 1).tolist()


@pytest.mark.parametrize("known_at", [None, "loaded"])
def test_shorthand_equals_a_loop(lab, starting, events, features, known_at):
    rng = np.random.default_rng(7)
    rows, origins = log(rng, 300, False), times(rng, 60, False)
    rows = rows.assign(
        topic=rng.choice(["it's", "bug", None], len(rows)), due=times(rng, len(rows), True).date
    )
    source = events(
        lab.table(rows),
        windows=["1 week", "all"],
        sum=["amount"],
        max=["amount"],
        count_distinct=["item"],
        known_at=known_at,
        tie_break="serial",
        previous=True,
        per={"topic": ["it's", "bug"]},
        days_until=["due"],
    )
    actual, week = features(starting(origins, 0), source), pd.Timedelta(days=7)
    for (_, row), cutoff in zip(actual.iterrows(), origins, strict=True):
        seen = rows[(rows.who == 0) & (rows.happened <= cutoff) & (rows[known_at or "happened"] <= cutoff)]
        for name, own in {
            "e": seen,
            "e_it_s": seen[seen.topic == "it's"],
            "e_bug": seen[seen.topic == "bug"],
        }.items():
            for suffix, end in {"1w": cutoff, "prev_1w": cutoff - week}.items():
                inside = own[own.happened.between(end - week, end, "right")]
                stems = ["count", "sum_amount", "max_amount", "count_distinct_item"]
                expected = [
                    len(inside),
                    math.fsum(inside.amount.dropna()),
                    inside.amount.max(),
                    inside["item"].nunique(),
                ]
                found = row[[f"{name}_{stem}_{suffix}" for stem in stems]]
                np.testing.assert_allclose(found.to_numpy(float), expected, rtol=1e-15)
            assert_close(
                row[f"{name}_days_since_last"],
                (cutoff.date() - own.happened.max().date()).days if len(own) else None,
            )
        latest = seen.sort_values(["happened", "serial"]).due[-1:]
        assert_close(row.e_days_until_due, [(due - cutoff.date()).days for due in latest] or None)


def test_order_holds_on_many_threads_and_rows():
    """DuckDB's running totals rely on the order of a subquery, which small tables would keep anyway."""
    rng, size = np.random.default_rng(8), 600_000
    start = np.datetime64("2024-01-01", "us")
    rows = pd.DataFrame(
        {
            "who": rng.integers(0, 50_000, size),
            "day": rng.integers(0, 100, size),
            "amount": rng.integers(0, 99, size),
        }
    )
    people = pd.DataFrame({"who": range(50_000), "began": start + np.timedelta64(80, "D")})
    study = atrisk.spells(people, "who", "began", "cast(null as date)", "2025-01-01")
    for setting in ("threads = 8", "preserve_insertion_order = false"):
        study.warehouse.execute(f"set {setting}")
    source = atrisk.event_features(
        rows.assign(at=start + rows.day.to_numpy("timedelta64[D]"), odd=rows.amount % 2),
        "e",
        "who",
        "at",
        ["30 days"],
        sum=["amount"],
        last=["amount"],
        per={"odd": [0, 1]},
    )
    found = study.features_as_of([source]).features().set_index("spell_id").sort_index()
    expected = (
        rows[rows.day.between(51, 80)]
        .groupby("who")
        .amount.agg(["size", "sum"])
        .reindex(people.who, fill_value=0)
    )
    assert_close(found[["e_count_30d", "e_sum_amount_30d"]], expected, 0)
    # Many events share a day, where the greatest value is the last.
    seen = rows[rows.day <= 80].sort_values(["day", "amount"])
    assert_close(found.e_last_amount, seen.groupby("who").amount.last().reindex(people.who), 0)
    for odd in (0, 1):
        newest = seen[seen.amount % 2 == odd].groupby("who").day.max().reindex(people.who)
        assert_close(found[f"e_{odd}_days_since_last"], 80 - newest, 0)
    times = rng.random(size)
    curve = atrisk.spells_from_durations(pd.DataFrame({"t": times}), duration="t", event="true")
    curve.warehouse.execute("set threads = 8")
    assert_close(curve.kaplan_meier().survival, 1 - np.arange(1, size + 1) / size, 1e-10)
