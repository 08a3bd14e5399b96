import pandas as pd
import pytest

from atrisk import AtriskError
from support.lab import assert_close

pytestmark = pytest.mark.engines


def landmarks(lab, origin, event, as_of, unit, *arguments, **options):
    rows = lab.table({"id": range(len(origin)), "origin": origin, "event": event, "plan": "pro"})
    spells = lab.build("spells", rows, "id", "origin", "event", as_of, unit, keep=["plan"], **options)
    study = lab.study("landmarks", spells, *arguments)
    return study, study.spells().sort_values(["subject_id", "origin_at"]).reset_index(drop=True)


def days(rows):
    return rows.origin_at.dt.strftime("%m-%d").tolist()


@pytest.mark.spark_short
@pytest.mark.parametrize("start", ["2023-12-31", "2023-11-30", "2023-02-28"])
def test_month_end_landmarks_leave_no_gaps(lab, start):
    study, rows = landmarks(lab, ["2023-12-15"], ["2024-03-31"], "2024-06-30", "month", "1 month", start)
    assert days(rows) == ["12-31", "01-31", "02-29"]
    assert_close(rows.duration, [3, 2, 1], 0)
    assert_close(rows.tenure, [16 / 31, 1 + 16 / 31, 2 + 14 / 29])
    assert rows.plan.tolist() == ["pro"] * 3
    assert_close(study.labels(1).sort_values("origin_at").label, [0, 0, 1])


def test_months_are_counted_from_the_start(lab):
    _, rows = landmarks(
        lab, ["2024-01-01"], [None], "2024-05-30", "month", "1 month", "2024-01-30", "2024-04-29"
    )
    assert days(rows) == ["01-30", "02-29", "03-30"]
    assert_close(rows.followup, [4, 3, 2], 0)


def test_who_is_at_a_landmark(lab):
    origin = ["2024-01-08", "2024-01-01", "2024-01-09", "2024-01-01", None]
    event = ["2024-01-09", "2024-01-08", None, "2024-01-15", None]
    _, rows = landmarks(lab, origin, event, "2024-01-15", "day", "1 week", "2024-01-08")
    usable = rows[rows.excluded.isna()]
    assert usable.spell_id.tolist() == ["0@2024-01-08", "2@2024-01-15", "3@2024-01-08"]
    assert_close(usable.duration, [1, 0, 7])
    assert rows.excluded.dropna().tolist() == ["missing_origin"]


def test_an_hourly_clock_restarts_at_the_end_of_the_day(lab):
    _, rows = landmarks(
        lab, ["2024-01-01 18:20"], ["2024-01-03 06:00"], "2024-01-03", "hour", "1 day", "2024-01-01"
    )
    assert_close(rows[["duration", "followup"]], [[30, 48], [6, 24]], 0)
    assert_close(rows.tenure, [5 + 2 / 3, 29 + 2 / 3])


def test_a_landmark_before_entry_is_a_late_entrant(lab):
    entry = "cast('2024-01-11' as date)"
    _, rows = landmarks(lab, ["2024-01-01"], [None], "2024-01-20", "day", "1 week", "2024-01-01", entry=entry)
    assert_close(rows.entry, [10, 3, 0])


def test_days_inactive(lab):
    activity = lab.table(
        {"id": ["a"] * 3, "seen": pd.to_datetime(["2024-01-01", "2024-01-11", "2024-01-13"])}
    )
    spells = lab.build("spells_from_activity", activity, "id", "seen", "20 days", "2024-03-01")
    rows = lab.study("landmarks", spells, "5 days", "2024-01-06").spells().sort_values("origin_at")
    assert_close(rows.days_inactive, [5, 0, 3, 8, 13, 18])
    assert_close(rows.duration, [27, 22, 17, 12, 7, 2])


def test_a_study_without_dates_is_refused(lab):
    with pytest.raises(AtriskError, match="has no dates"):
        lab.study("landmarks", lab.durations("1e").relation, "1 day", "2024-01-01")


def test_an_absurd_expansion_is_refused(lab):
    with pytest.raises(AtriskError, match="over 2 billion rows"):
        landmarks(lab, ["1024-01-01"] * 6000, [None] * 6000, "2024-01-01", "day", "1 day", "1024-01-01")


@pytest.mark.parametrize(
    ("as_of", "every", "expected"),
    [
        ("2024-04-30", "1 month", ["01-31", "02-29", "03-31", "04-30"]),
        ("2024-03-30", "1 month", ["01-30", "02-29", "03-30"]),
        ("2024-03-09", "1 month", ["02-09", "03-09"]),
        ("2024-02-07", "2 weeks", ["01-10", "01-24", "02-07"]),
    ],
)
def test_a_grid_aligned_to_its_end_holds_as_of(lab, as_of, every, expected):
    _, rows = landmarks(lab, ["2023-06-01"], [None], as_of, "month", every, "2024-01-10", None, "end")
    assert days(rows) == expected
    assert rows.followup.iloc[-1] == 0
