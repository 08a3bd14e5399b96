from datetime import date

import numpy as np
import pandas as pd
import pytest

from atrisk.errors import AtriskError
from support import reference
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines


def day(number):
    return date(2024, 1, number)


def stamps(*texts, zone=None):
    return pd.to_datetime(list(texts), format="ISO8601").tz_localize(zone)


def test_pbcseq_equals_r(lab, events, features):
    def dated(days):
        return (pd.Timestamp("2000-01-01") + pd.to_timedelta(days, "D")).dt.date

    visits, expected = reference.data("pbcseq_visits"), reference.data("pbcseq_asof")
    origins = lab.table(expected.assign(n=expected.index, began=dated(expected.landmark)))
    spells = lab.build(
        "spells", origins, "n", "began", "cast(null as date)", "2020-01-01", subject="subject_id"
    )
    table = lab.table(visits.assign(who=visits.subject_id, happened=dated(visits.day), visit_day=visits.day))
    actual = features(
        spells,
        events(table, last=["visit_day", "bili", "albumin", "chol"]),
        events(table, name="known", last=["chol"], where="chol is not null"),
        events(table, name="strict", last=["visit_day", "bili"], lag="1 day"),
    )
    columns = {
        "e_count_all": "n_visits",
        **{f"e_last_{name}": name for name in ["visit_day", "bili", "albumin", "chol"]},
        "known_last_chol": "chol_last_known",
        "strict_last_visit_day": "visit_day_strict",
        "strict_last_bili": "bili_strict",
    }
    assert_close(actual[list(columns)], expected[list(columns.values())], 0)
    assert_close(actual.e_days_since_last, expected.landmark - expected.visit_day, 0)


@pytest.mark.spark_short
def test_a_landmark_sees_its_whole_day_and_matches_on_a_kept_key(lab, warehouse, events, features):
    loans = lab.table({"loan": ["a"], "borrower": [7], "began": [day(1)], "ended": [date(2024, 2, 9)]})
    spells = lab.build(
        "spells", loans, "loan", "began", "ended", "2024-12-31", subject="borrower", keep=["loan"]
    )
    landmarks = lab.build("landmarks", spells, "1 year", "2024-01-10")
    times = stamps("2024-01-03 23:59:59.999999", "2024-01-04", "2024-01-10 23:59:59.999999", "2024-01-11")
    source = events(lab.table({"who": "a", "happened": times}), windows=["1 week", "all"], on="loan")
    assert features(landmarks, source, keep=["tenure"]).to_dict("records") == [
        {"tenure": 9, "e_count_1w": 2, "e_count_all": 3, "e_days_since_last": 0, "_e_last_seen_at": times[2]}
    ]
    assert warehouse.macro("labels", landmarks, 30).label.tolist() == [1]


def test_the_latest_row(lab, starting, events, features):
    rows = pd.DataFrame(
        {
            "who": [1, 1, 2, 2],
            "happened": [day(5), day(5), day(1), day(5)],
            "tier": ["basic", "pro", "basic", "basic"],
            "amount": [2, 1, 10, None],
        }
    )
    spells = starting([day(9)] * 2, [1, 2])
    for table in (lab.table(rows), lab.table(rows[::-1])):
        result = features(
            spells,
            events(table, last=["tier", "amount"]),
            events(table, name="t", last=["tier"], tie_break="amount"),
        )
        assert result.e_last_tier.tolist() == ["pro", "basic"]
        assert_close(result.e_last_amount, [1, None])
        assert result.t_last_tier.tolist() == ["basic", "basic"]


def test_a_late_correction_is_hidden_until_it_arrives(lab, starting, events, features):
    rows = {
        "who": 1,
        "happened": day(20),
        "loaded": [day(21), date(2024, 2, 9), None],
        "balance": [100, 90, 5],
    }
    result = features(
        starting([day(20), day(30), date(2024, 2, 9)]),
        events(lab.table(rows), known_at="loaded", last=["balance"]),
    )
    assert_close(result.e_last_balance, [None, 100, 90])
    assert result._e_last_seen_at.tolist() == [pd.NaT, *[pd.Timestamp("2024-01-20 23:59:59.999999")] * 2]


def test_zoned_rows_follow_the_calendar_of_the_study(lab, starting, events, features):
    # New York's March 10 has 23 hours, and ends at 04:00 UTC.
    times = stamps("2024-03-10 04:30", "2024-03-10 05:00", "2024-03-11 03:59", "2024-03-11 04:00", zone="UTC")
    source = events(lab.table({"who": 1, "happened": times}), windows=["1 day", "24 hours"])
    result = features(starting([date(2024, 3, 10)], timezone="America/New_York"), source)
    assert result.iloc[0].tolist() == [2, 3, 0, pd.Timestamp("2024-03-10 23:59")]


def test_a_month_before_each_of_the_last_days_of_march(lab, starting, events, features):
    rows = lab.table({"who": 1, "happened": stamps("2023-02-28 12:00"), "amount": 5})
    result = features(
        starting(stamps("2023-03-28 11:00", "2023-03-30 15:00", "2023-03-31 10:00")),
        events(rows, windows=["1 month"], max=["amount"]),
    )
    assert_close(result[["e_count_1mo", "e_max_amount_1mo"]], [[1, 5], [0, None], [1, 5]])


def test_sums_are_exact_beside_extreme_values(lab, starting, events, features):
    amounts = [1e300, 0.1, 4e18, 4e18, 4e18, -0.3, 1e-40, np.inf, 123456.789]
    rows = lab.table({"who": 1, "happened": [day(n + 1) for n in range(9)], "amount": amounts})
    result = features(
        starting([day(n + 1) for n in range(10)]), events(rows, windows=["1 day"], sum=["amount"])
    )
    assert result.e_sum_amount_1d.tolist() == [*amounts, 0]


def test_no_rows_give_zeros_and_nulls_for_usable_spells_alone(lab, starting, events, features):
    rows = lab.table({"who": [1], "happened": [day(1)], "Order Total": [1.0]})
    total = [lab.warehouse.quote("Order Total")]
    source = events(
        rows, where="false", sum=total, avg=total, count_distinct=total, on="nullif(subject_id, 2)"
    )
    result = features(starting([day(5), day(5), None], [1, 2, 3]), source)
    assert list(result) == [
        "e_count_all",
        "e_sum_order_total_all",
        "e_avg_order_total_all",
        "e_count_distinct_order_total_all",
        "e_days_since_last",
        "_e_last_seen_at",
    ]
    assert_close(result.iloc[:, :5], [[0, 0, None, 0, None]] * 2)


@pytest.mark.spark_short
def test_snapshot_edges(lab, starting, snapshot, features):
    versions = {
        "who": 1,
        "tier": ["first", "fleeting", "second", "third"],
        "dbt_valid_from": [day(2), day(5), day(5), day(20)],
        "dbt_valid_to": [day(5), day(5), day(9), None],
    }
    spells = starting([day(n) for n in (1, 4, 5, 5, 9, 25)], timezone="Asia/Tokyo")
    result = features(spells, snapshot(lab.table(versions), columns=["tier"]))
    assert result.s_tier.fillna("-").tolist() == ["-", "first", "second", "second", "-", "third"]
    assert_close(result._s_last_seen_at.dt.day, [None, 2, 5, 5, 9, 20])
    assert result._s_last_seen_at[1] == pd.Timestamp("2024-01-02 23:59:59.999999")


def test_iso_text_is_read_and_a_date_is_the_end_of_its_day(lab, starting, events, features):
    rows = lab.table(
        {"who": 1, "happened": ["2024-01-04", "2024-01-05", "2024-01-05T13:00:00+02:00", "", None]}
    )
    result = features(starting(stamps("2024-01-05 12:00")), events(rows))
    assert result.iloc[0].tolist() == [2, 0, pd.Timestamp("2024-01-05 11:00")]


@pytest.mark.parametrize("argument", ["at", "known_at", "valid_from", "valid_to"])
def test_an_unreadable_time_stops_the_query(lab, starting, events, snapshot, features, argument):
    rows = lab.table({"who": [1], "happened": ["2024-01-01"], "bad": ["03/04/2024"]})
    source = (
        snapshot(rows, columns=["who"], **{"valid_from": "happened", "valid_to": "happened", argument: "bad"})
        if argument.startswith("valid")
        else events(rows, **{argument: "bad"})
    )
    with pytest.raises(AtriskError, match=f"value of `{argument}` that is not a time"):
        features(starting([day(5)]), source)


def test_a_study_from_durations_takes_keep_but_no_sources(lab, events, features):
    spells = lab.durations(exits("1e 2c", age=[30, 40])).relation
    assert features(spells, keep=["age + 1 as older"]).to_dict("list") == {"older": [31, 41]}
    with pytest.raises(AtriskError, match="has no dates"):
        features(spells, events(lab.table({"who": [0], "happened": [day(1)]})))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windows": "30 days"}, "`windows` cannot be '30 days'"),
        ({"windows": ["30"]}, "`windows` cannot be"),
        ({"windows": ["1001 years"]}, "up to 1,000 years"),
        ({"windows": ["1 day", "1 days"]}, "two columns would be called `e_count_1d`"),
        ({"sum": ["price * quantity"]}, "name an expression"),
        ({"lag": 2}, "`lag` cannot be 2"),
        ({"mean": ["amount"]}, "no argument `mean`"),
    ],
)
def test_bad_arguments_are_explained(events, features, options, message):
    with pytest.raises(AtriskError, match=message):
        features("spells", events("orders", **options))


def test_sources_must_come_from_the_source_macros(features):
    with pytest.raises(AtriskError, match="`sources` must be a list"):
        features("spells", "orders")


@pytest.mark.parametrize(
    ("where", "days_behind", "failed"),
    [("n <= 1", 2, False), ("n <> 1", 3, True), ("n = 2", None, True)],
)
def test_feed_coverage(lab, warehouse, starting, where, days_behind, failed):
    # In Tokyo these are December 29 and 30, and a day long after as_of.
    times = stamps("2029-12-29 14:00", "2029-12-29 15:00", "2099-01-01", zone="UTC")
    spells, rows = starting([day(1)], timezone="Asia/Tokyo"), lab.table({"n": range(3), "happened": times})
    result = warehouse.macro("feed_coverage", spells, rows, "happened", "2 days", where)
    assert_close(result.days_behind, [days_behind])
    assert result.failed.tolist() == [failed]
    assert "2030-01-01" in result.message[0]


def test_an_empty_study_has_no_features_and_no_stall(lab, warehouse, starting, events, snapshot, features):
    spells = lab.table(f"select * from {starting([day(1)])} where false")
    rows = lab.table({"who": [1], "happened": [day(1)]})
    versions = snapshot(rows, columns=["who"], valid_from="happened", valid_to="cast(null as date)")
    assert features(spells, events(rows), versions).empty
    assert warehouse.macro("feed_coverage", spells, rows, "happened", "1 day").failed.tolist() == [False]
