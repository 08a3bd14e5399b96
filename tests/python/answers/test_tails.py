import numpy as np
import pandas as pd
import pytest

import atrisk
from support import reference
from support.lab import assert_close

# Fader and Hardie (2007), "How to project customer retention": survival of the high-end segment.
SURVIVORS = [1000, 869, 743, 653, 593, 551, 517, 491]


@pytest.fixture(scope="module")
def cohort():
    rows = pd.DataFrame(
        {"years": [*range(1, 8), 7], "left_us": [1] * 7 + [0], "n": [*-np.diff(SURVIVORS), 491], "fee": 10}
    )
    return atrisk.spells_from_durations(
        rows, duration="years", event="left_us", unit="year", keep=["fee"], count="n"
    )


def test_the_published_cohort_is_projected_within_two_points(cohort):
    rows = cohort.extrapolate([0, 3, 7, 12])
    assert (
        rows.extrapolated.tolist()
        == rows.family.notna().tolist()
        == rows.note.notna().tolist()
        == [False] * 3 + [True]
    )
    assert_close(rows.survival[:3], [1, 0.653, 0.491])
    assert_close(rows.survival[3], 0.394, 0.02)
    assert rows.lower[3] < 0.394 < rows.upper[3]


def test_lifetime_value_is_the_discounted_sum_of_the_curve(cohort):
    within, beyond = (cohort.lifetime_value("fee", to, 0.1).iloc[0] for to in (4, 12))
    assert_close(within.lifetime_value, 10 * (1 + 0.869 / 1.1 + 0.743 / 1.1**2 + 0.653 / 1.1**3))
    assert_close(beyond.lifetime_value, 10 * cohort.extrapolate(range(12)).survival @ 1.1 ** -np.arange(12))
    assert (within.extrapolated, beyond.extrapolated) == (False, True)
    assert beyond.lower < beyond.lifetime_value < beyond.upper


def test_a_thin_group_is_null_and_costs_the_other_nothing():
    times = np.random.default_rng(0).exponential(20, 4000)
    rows = pd.DataFrame(
        {
            "t": [*times, 1, 99],
            "plan": ["big"] * 4000 + [None] * 2,
            "fee": np.r_[np.where(times < 5, 0, 2), 1, 1],
        }
    )
    study = atrisk.spells_from_durations(
        rows, duration="t", event="true", followup="12", keep=["plan", "fee"]
    )
    big, thin = study.extrapolate([24], "plan").itertuples()
    assert big.lower < np.exp(-24 / 20) < big.upper
    assert np.isnan(thin.survival) and "Too few" in thin.note
    # Those who leave early pay nothing, so the mean fee times the mean lifetime would be too low.
    worth = study.lifetime_value("fee", 10, by="plan").iloc[0]
    assert_close(worth.lifetime_value, np.mean(rows.fee[:4000] * times.clip(max=10)))


def test_the_tail_stops_at_the_terms():
    rng = np.random.default_rng(1)
    began = pd.Timestamp("2025-12-31") - pd.to_timedelta(rng.integers(0, 400, 5000), "D")
    rows = pd.DataFrame(
        {
            "began": began,
            "left_on": began + pd.to_timedelta(np.ceil(rng.exponential(900, 5000)), "D"),
            "due": began + pd.to_timedelta(rng.choice([500, 700], 5000), "D"),
        }
    )
    curve = atrisk.spells(rows, origin="began", event="left_on", as_of="2025-12-31", ends="due").extrapolate(
        [450, 600, 700]
    )
    assert_close(curve.survival, np.exp(-curve.time / 900) * [1, 0.5, 0], 0.04)


@pytest.mark.engines
def test_the_curve_of_value_equals_r_s_weighted_one(lab):
    rows = reference.data("ties").assign(fee=lambda rows: 1.5 + rows.z + rows.x.abs())
    study = lab.durations(rows)
    valued, counted = (study.kaplan_meier(times=[6, 12, 24], value=value) for value in ("fee", None))
    for name in ("survival", "std_err"):
        assert_close(valued[name], reference.expected("valued")[name])
    assert_close(valued[["n_risk", "n_event"]], counted[["n_risk", "n_event"]])
    with pytest.raises(atrisk.AtriskError, match="negative"):
        study.kaplan_meier(value="x")


@pytest.mark.engines
def test_lift_of_value_by_hand(lab):
    rows = pd.DataFrame(
        {"subject_id": range(4), "duration": [1, 9, 1, 9], "status": [1, 0, 1, 0], "fee": [10, 30, 90, 5]}
    )
    risks = pd.DataFrame({"spell_id": range(4), "model": "m", "horizon": 2, "risk": [0.9, 0.8, 0.2, 0.1]})
    assert_close(
        lab.durations(rows).lift(risks, top=0.5, value="fee")[["event_rate", "lift", "capture"]],
        [0.25, 0.2, 0.1],
    )


def test_the_last_one_at_risk_does_not_end_the_curve():
    times = np.random.default_rng(0).exponential(20, 4000)
    rows = pd.DataFrame({"t": [*times.clip(max=24), 30], "event": [*(times < 24), True]})
    row = atrisk.spells_from_durations(rows, duration="t", event="event").extrapolate([40]).iloc[0]
    assert row.extrapolated and row.lower < np.exp(-2) < row.upper
