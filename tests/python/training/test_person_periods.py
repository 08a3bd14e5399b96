import pytest

from atrisk import AtriskError
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines


def periods(study, *arguments, **options):
    return study.person_periods(*arguments, **options).sort_values(["spell_id", "period"])


def dated(lab, origin, as_of, unit):
    rows = lab.table({"id": [1], "origin": [origin], "event": [None]})
    return lab.study("spells", rows, "id", "origin", "event", as_of, unit)


@pytest.mark.spark_short
def test_only_whole_observed_periods_appear(lab):
    study = lab.durations(exits("0e 2e 2.2e 1.25c 1.5k (0.5,2]c 0.5c", followup=[9, 9, 2.5, 9, 9, 2, 0.5]))
    rows = periods(study)
    assert_close(
        rows[["spell_id", "period", "event", "weight"]],
        [
            *([0, 1, 1, 1], [1, 1, 0, 1], [1, 2, 1, 1], [2, 1, 0, 1], [2, 2, 0, 1]),
            *([3, 1, 0, 1], [3, 2, 0, 0.25], [4, 1, 0, 1], [4, 2, 0, 1], [5, 2, 0, 1]),
        ],
    )
    assert rows.cause.dropna().tolist() == ["event", "event", "other"]


def test_periods_cap_and_width(lab):
    rows = periods(lab.durations(exits("7e 3e", plan=["a", "b"])), 2, width=3, keep="plan")
    assert_close(rows[["period", "event"]], [[1, 0], [2, 0], [1, 1]])
    assert rows.plan.tolist() == ["a", "a", "b"]


def test_an_exit_on_an_edge_stays_in_its_period_despite_rounding(lab):
    rows = periods(lab.durations(exits("1.1e 0.3c", followup=[1.1, 0.3])), width=0.1)
    assert rows.groupby("spell_id").period.max().tolist() == [11, 3]
    assert rows.event.sum() == 1


@pytest.mark.parametrize(
    ("unit", "width", "as_of", "starts"),
    [
        ("month", 1, "2024-01-31", ["08-31 00", "09-30 00", "10-31 00", "11-30 00", "12-31 00"]),
        ("month", 0.5, "2023-09-30", ["08-31 00", "09-15 00"]),
        ("year", 0.25, "2024-02-29", ["08-31 00", "11-30 00"]),
        ("week", 2, "2023-09-28", ["08-31 00", "09-14 00"]),
        ("hour", 12, "2023-08-31", ["08-31 00", "08-31 12"]),
    ],
)
def test_period_starts_do_not_drift(lab, unit, width, as_of, starts):
    rows = periods(dated(lab, "2023-08-31", as_of, unit), width=width)
    assert rows.period_start_at.dt.strftime("%m-%d %H").tolist() == starts


def test_an_absurd_expansion_is_refused(lab):
    with pytest.raises(AtriskError, match="over 2 billion rows"):
        lab.durations("3000000000e").person_periods()
