"""Studies from a table of subjects: exits, exclusions and the clock."""

import datetime

import pandas as pd
import pytest

from support import reference
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines


def spells(lab, as_of, unit="day", options=None, **columns):
    size = len(columns["origin"])
    rows = lab.table({"id": range(size), "event": [None] * size, "row": range(size)} | columns)
    study = lab.study(
        "spells", rows, "id", "origin", "event", as_of, unit, keep=["row as place"], **options or {}
    )
    return study, study.spells().sort_values("place").reset_index(drop=True)


def reasons(rows):
    return rows.excluded.fillna("usable").tolist()


@pytest.mark.spark_short
def test_the_first_exit_wins_and_ties_go_to_the_event(lab):
    _, rows = spells(
        lab,
        "2024-01-10",
        options={"competing": {"it's prepaid": "paid"}, "dropout": "lost"},
        origin=["2024-01-01"] * 6,
        event=["2024-01-05", "2024-01-06", None, "2024-01-11", "2024-01-01", "9999-12-31"],
        paid=["2024-01-05", "2024-01-05", None, None, None, None],
        lost=["2024-01-05", "2024-01-05", "2024-01-10", None, None, ""],
    )
    assert rows.exit_type.tolist() == [
        "event",
        "competing",
        "dropout",
        "administrative",
        "event",
        "administrative",
    ]
    assert rows.cause.fillna("").tolist() == ["event", "it's prepaid", "", "", "event", ""]
    assert_close(rows.duration, [4, 4, 9, 9, 0, 9])
    assert_close(rows.followup, [9] * 6)


@pytest.mark.spark_short
def test_every_bad_row_stays_with_its_reason(lab):
    cases = [
        (None, "2024-01-01", None, "missing_id"),
        ("", "2024-01-01", None, "missing_id"),
        ("twice", "2024-01-01", None, "duplicate_id"),
        ("twice", "2024-01-02", None, "duplicate_id"),
        ("again", "2024-01-01", None, "usable"),
        ("again", "2024-07-01", None, "origin_after_as_of"),
        ("a", None, None, "missing_origin"),
        ("b", "2024-01-01", "03/04/2024", "unreadable_time"),
        ("c", "2024-01-01", "2024-02-30", "unreadable_time"),
        ("d", "2023-01-01", "2023-02-29", "unreadable_time"),
        ("e", "2024-01-01", "2024-02-01 25:00", "unreadable_time"),
        ("f", "soon", None, "unreadable_time"),
        ("g", "2024-01-02", "2024-01-01", "exit_before_origin"),
        ("h", "2024-01-02 15:00", "2024-01-02 09:00", "exit_before_origin"),
        ("i", "2024-01-02T15:00:00", "2024-01-02", "usable"),
        ("j", " 2024-01-01 ", "2024-02-29", "usable"),
    ]
    ids, origins, events, expected = map(list, zip(*cases, strict=True))
    _, rows = spells(lab, "2024-06-30", id=ids, origin=origins, event=events)
    assert reasons(rows) == expected
    assert (rows.duration.isna() == rows.excluded.notna()).all()


def test_entry_and_a_row_s_own_end_of_observation(lab):
    _, rows = spells(
        lab,
        "2024-01-21",
        options={"entry": "entered", "observed_until": "feed_ends"},
        origin=["2024-01-01"] * 5,
        entered=["2024-01-06", "2024-01-06", "2023-12-01", None, None],
        event=["2024-01-09", "2024-01-06", "2024-01-15", None, None],
        feed_ends=[None, None, "2024-01-11", "2025-01-01", "2023-01-01"],
    )
    assert reasons(rows) == ["usable", "never_at_risk", "usable", "usable", "origin_after_observed_until"]
    assert_close(
        rows[["entry", "duration", "followup"]].iloc[[0, 2, 3]], [[5, 8, 20], [0, 10, 10], [0, 20, 20]]
    )
    assert rows.exit_type[2] == "administrative"


def test_same_day_exits_can_be_taken_out(lab):
    _, rows = spells(
        lab,
        "2024-01-05",
        options={"same_day": "exclude"},
        origin=["2024-01-01", "2024-01-01", "2024-01-05"],
        event=["2024-01-01", "2024-01-02", None],
    )
    assert reasons(rows) == ["same_day_exit", "usable", "usable"]


@pytest.mark.parametrize(
    ("unit", "origin", "event", "duration"),
    [
        ("day", "2024-01-01 23:59", "2024-01-02 00:01", 1),
        ("week", "2024-01-01", "2024-01-11", 10 / 7),
        ("month", "2024-01-31", "2024-02-29", 1),
        ("month", "2024-01-31", "2024-03-30", 1 + 30 / 31),
        ("month", "2024-01-15", "2024-03-01", 1 + 15 / 29),
        ("year", "2020-02-29", "2021-02-28", 1),
        ("year", "2023-01-31", "2023-07-31", 0.5),
        ("hour", "2024-01-01 23:30", "2024-01-02 01:00", 1.5),
    ],
)
def test_units(lab, unit, origin, event, duration):
    assert_close(spells(lab, "2024-12-31", unit, origin=[origin], event=[event])[1].duration, duration, 1e-14)


def test_month_boundaries_are_not_months(lab):
    study, _ = spells(lab, "2025-01-01", "month", origin=["2024-01-31"])
    assert study.labels(12).label_status.tolist() == ["immature"]


@pytest.mark.spark_short
@pytest.mark.parametrize(("zone", "label"), [("UTC", 0), ("America/New_York", 1)])
def test_only_zoned_times_follow_the_study_s_zone(lab, zone, label):
    instant = pd.Timestamp("2024-04-01 02:00", tz="UTC")
    for event, expected in [
        (instant, label),
        ("2024-04-01T04:00:00+02:00", label),
        (instant.tz_localize(None), 0),
    ]:
        origin = [datetime.date(2024, 3, 1)]
        study, rows = spells(lab, "2024-06-30", options={"timezone": zone}, origin=origin, event=[event])
        assert rows.origin_at[0] == pd.Timestamp("2024-03-01")
        assert_close(study.labels(30).label, expected)


def test_hours_are_real_hours_when_the_clocks_change(lab):
    _, rows = spells(
        lab,
        "2024-03-10",
        "hour",
        {"timezone": "America/New_York"},
        origin=["2024-03-10 00:00"],
        event=["2024-03-10 04:00"],
    )
    assert_close(rows[["duration", "followup"]], [3, 23])


def test_as_of_may_be_sql(lab):
    loads = lab.table({"loaded_at": pd.to_datetime(["2024-01-03 08:00", "2024-01-08 08:00"])})
    _, rows = spells(lab, f"(select cast(max(loaded_at) as date) - 1 from {loads})", origin=["2024-01-01"])
    assert_close(rows.followup, 6)


def test_the_heart_transplant_dates_give_the_published_durations(lab):
    patients = reference.data("jasa")
    rows = lab.study(
        "spells",
        lab.table(patients),
        "subject_id",
        "accept_date",
        "case when status = 1 then followup_date end",
        "1974-04-01",
        dropout="case when status = 0 then followup_date end",
    ).spells()
    assert_close(rows.sort_values("spell_id").duration, patients.sort_values("subject_id").duration)


def test_bad_durations_stay_with_their_reason(lab):
    rows = exits("(5,5]e 0e 1e 1e 1e 7e 1e", followup=[9, 9, 9, 9, None, 5, 9])
    rows.loc[2, "duration"], rows.loc[3, "duration"], rows.loc[6, "status"] = None, -1, None
    result = lab.durations(rows).spells().sort_values("spell_id")
    assert reasons(result) == [
        *("never_at_risk", "usable", "missing_duration", "exit_before_origin"),
        *("missing_followup", "usable", "missing_event"),
    ]
    assert result.exit_type.dropna().tolist() == ["event", "administrative"]
    assert_close(result.duration.dropna(), [0, 5])
