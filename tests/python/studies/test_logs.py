"""Studies from logs of activity and of events."""

import numpy as np
import pandas as pd
import pytest

from support import reference
from support.lab import assert_close

pytestmark = pytest.mark.engines


def day(number):
    return None if number is None else str((pd.Timestamp("2024-01-01") + pd.Timedelta(days=number)).date())


def log(**days):
    return {
        "id": [name for name, numbers in days.items() for _ in numbers],
        "seen": [day(number) for numbers in days.values() for number in numbers],
    }


def outcomes(study):
    """Each usable spell as (subject, first day, duration, exit type), and each other row's reason."""
    rows = study.spells().sort_values(["subject_id", "origin_at"])
    usable = rows[rows.excluded.isna()]
    first_days = (usable.origin_at - pd.Timestamp(day(0))).dt.days
    unusable = rows[rows.excluded.notna()]
    return (
        list(zip(usable.subject_id, first_days, usable.duration, usable.exit_type, strict=True)),
        set(zip(unusable.subject_id.fillna(""), unusable.excluded, strict=True)),
    )


@pytest.mark.spark_short
@pytest.mark.parametrize("recurrent", [True, False])
def test_inactivity(lab, recurrent):
    activity = lab.table(log(A=[0], B=[0, 25, 50, 75, 90], C=[0, 45], D=[40, 70], E=[101]))
    study = lab.study(
        "spells_from_activity", activity, "id", "seen", "30 days", day(100), recurrent=recurrent
    )
    comeback = [("C", 45, 30, "event")] if recurrent else []
    assert outcomes(study) == (
        [
            ("A", 0, 30, "event"),
            ("B", 0, 100, "administrative"),
            ("C", 0, 30, "event"),
            *comeback,
            ("D", 40, 60, "event"),
        ],
        {("E", "origin_after_as_of")},
    )


def test_subjects_supply_the_origin_cancellations_and_competing_events(lab):
    activity = log(cancels=[10, 20, 25], dies=[5, 60], early=[-9, 10], stranger=[3], twice=[5], lapsed=[50])
    subjects = {
        "id": ["cancels", "dies", "early", "silent", "twice", "twice", "lapsed", "later"],
        "joined": [day(number) for number in (0, 0, 0, 5, 0, 1, 0, 200)],
        "cancelled": [day(20), None, None, None, None, None, day(40), None],
        "died": [None, day(8), None, None, None, None, None, None],
        "plan": list("abcdefgh"),
    }
    study = lab.study(
        "spells_from_activity",
        *(lab.table(activity), "id", "seen", "30 days", day(100)),
        subjects=lab.table(subjects),
        origin="joined",
        event="cancelled",
        competing={"death": "died"},
        keep=["plan"],
    )
    assert outcomes(study) == (
        [
            ("cancels", 0, 20, "event"),
            ("cancels", 25, 30, "event"),
            ("dies", 0, 8, "competing"),
            ("early", 0, 40, "event"),
            ("lapsed", 0, 30, "event"),
            ("lapsed", 50, 30, "event"),
            ("silent", 5, 30, "event"),
        ],
        {("stranger", "missing_origin"), ("twice", "duplicate_id"), ("later", "origin_after_as_of")},
    )
    assert set(study.spells().query("subject_id == 'cancels'").plan) == {"a"}


def test_unreadable_activity_does_not_become_churn(lab):
    activity = lab.table({"id": ["a", "a", None], "seen": [day(0), "25/01/2024", day(0)]})
    study = lab.study("spells_from_activity", activity, "id", "seen", "30 days", day(100))
    assert outcomes(study) == ([], {("a", "unreadable_time"), ("", "missing_id")})


@pytest.mark.parametrize(
    ("name", "raw", "at", "gap", "as_of"),
    [
        ("cdnow", "cdnow_transactions", "purchase_date", "180 days", "1998-06-30"),
        ("online_retail", "online_retail_invoices", "invoiced_at", "90 days", "2011-12-09"),
    ],
)
def test_raw_logs_give_the_reference_tables(lab, name, raw, at, gap, as_of):
    purchases = reference.data(raw).rename(columns={"customer_id": "subject_id"})
    if "is_cancellation" in purchases:
        purchases = purchases[purchases.is_cancellation == 0]
    study = lab.study(
        "spells_from_activity", lab.table(purchases), "subject_id", at, gap, as_of, recurrent=False
    )
    rows, expected = study.spells().sort_values("spell_id"), reference.data(name).sort_values("subject_id")
    assert_close(rows[["spell_id", "duration"]], expected[["subject_id", "duration"]], 0)
    assert_close(rows.exit_type == "event", expected.status, 0)


def test_each_origin_ends_at_the_subject_s_next_event(lab):
    stays = lab.table(
        {
            "stay": [1, 2, 3, 4, 5],
            "patient": ["a", "a", "a", "b", "c"],
            "admitted": [day(0), day(10), day(60), day(1), "yesterday"],
            "discharged": [day(2), day(10), day(61), day(3), day(4)],
        }
    )
    study = lab.study(
        "spells_from_events", stays, stays, "stay", "patient", "discharged", "admitted", day(70)
    )
    assert outcomes(study) == (
        [
            ("a", 2, 8, "event"),
            ("a", 10, 50, "event"),
            ("a", 61, 9, "administrative"),
            ("b", 3, 67, "administrative"),
        ],
        {("c", "unreadable_time")},
    )


def test_an_unreadable_event_spoils_every_spell_of_its_subject_and_no_other(lab):
    starts = lab.table({"n": [1, 2, 3], "id": ["a", "a", "b"], "began": [day(0), day(20), day(0)]})
    events = lab.table({"id": ["a", "a", "b", "b"], "seen": [day(5), "soon", day(7), None]})
    study = lab.study("spells_from_events", starts, events, "n", "id", "began", "seen", day(70))
    assert outcomes(study) == ([("b", 0, 7, "event")], {("a", "unreadable_time")})


def test_with_timestamps_an_event_later_the_same_day_counts(lab):
    repairs = lab.table({"id": [1], "machine": ["m"], "fixed": ["2024-01-01 10:00"]})
    faults = {
        "asset": ["m"] * 3,
        "failed": ["2024-01-01 10:00", "2024-01-01 11:00", "2024-01-01 16:00"],
        "grave": [True, False, True],
    }
    study = lab.study(
        "spells_from_events",
        *(repairs, lab.table(faults), "id", "machine", "fixed", "failed", day(5), "hour"),
        event_subject="asset",
        where="grave",
    )
    assert_close(study.spells().duration, 6)


@pytest.mark.spark_short
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_next_and_same_day_events_are_those_that_a_search_finds(lab, zone):
    random = np.random.default_rng(3)

    def times(n):
        """Dates, and times that are often the first or the last instant of their day."""
        clocks = random.choice(["", " 00:00:00", " 12:00:00", " 23:59:59.999999"], n)
        rows = pd.DataFrame({"who": random.integers(12, size=n), "day": random.integers(8, size=n)})
        rows = rows.assign(seen=rows.day.map(day) + clocks, is_date=clocks == "")
        return rows.assign(moment=pd.to_datetime(rows.seen, format="ISO8601"))

    origins, events = times(90).assign(n=range(90)), times(70).assign(n=random.integers(90, size=70))
    study = lab.study(
        "spells_from_events",
        *(lab.table(rows[["n", "who", "seen"]]) for rows in (origins, events)),
        *("n", "who", "seen", "seen", day(9)),
        timezone=zone,
        event_id="n",
    )
    expected = []
    for origin in origins.itertuples():
        own = events[events.who == origin.who]
        later = own[own.day > origin.day] if origin.is_date else own[own.moment > origin.moment]
        unordered = (own.day == origin.day) & (own.is_date | origin.is_date) & (own.n != origin.n)
        expected.append((min([9, *later.day]) - origin.day, unordered.sum()))
    spells = study.spells().sort_values("spell_id")
    assert list(zip(spells.duration, spells._same_day_events, strict=True)) == expected


def test_ids_that_a_collation_makes_equal_are_one_subject(lab):
    if lab.warehouse.engine != "duckdb":
        pytest.skip("The collation is DuckDB's.")
    names = list("abcdefgh")
    starts = lab.table({"id": names, "began": day(0)})
    events = lab.table({"id": [name.upper() for name in names], "seen": day(5)})
    study = lab.study(
        "spells_from_events", starts, events, "id", "id collate nocase", "began", "seen", day(9)
    )
    assert study.spells().duration.tolist() == [5] * 8
