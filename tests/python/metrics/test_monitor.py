import numpy as np
import pandas as pd
import pytest

from atrisk._study import Study
from atrisk.errors import AtriskError
from support.lab import assert_close

pytestmark = pytest.mark.engines


def study_of(lab, rows, **options):
    arguments = {"id": "id", "origin": "joined", "event": "left_at", "as_of": "2024-06-30", "unit": "month"}
    return lab.study("spells", lab.table(rows), **arguments | options)


def landmarks_of(lab, study, every, start):
    return Study(lab.warehouse, "landmarks", lab.build("landmarks", study.relation, every=every, start=start))


def scores_of(ids, day, risks=0.2):
    return pd.DataFrame(
        {"spell_id": ids, "scored_on": pd.Timestamp(day).date(), "model": "m", "horizon": 1, "risk": risks}
    )


@pytest.fixture
def customers():
    left = ["2024-03-31", "2024-04-01", None, "2024-02-29", "2024-06-20"]
    return {"id": [1, 2, 3, 4, 5], "joined": "2023-11-15", "left_at": left, "loan_of": "one borrower"}


def test_scores_are_judged_from_their_date_once_the_horizon_has_passed(lab, customers):
    scores = pd.concat(
        [
            scores_of(list("12345"), "2024-02-29", [0.9, 0.1, 0.1, 0.5, 0.1]),
            scores_of(["3", "5"], "2024-06-10"),
            scores_of(["3"], "2024-07-31"),
        ]
    )
    rows = study_of(lab, customers, subject="loan_of").monitor(scores)
    # Spell 5's event on June 20 is already known, but its cohort is not.
    assert list(rows.status) == ["evaluated", "not yet known", "not yet known"]
    assert_close(
        rows[["n_scored", "n", "mean_risk", "event_rate", "brier"]],
        [[4, 4, 0.3, 0.25, 0.01], [2, 0, 0.2, np.nan, np.nan], [1, 0, 0.2, np.nan, np.nan]],
    )
    assert "match no spell at risk: 1." in rows.note[0]


@pytest.mark.spark_short
def test_a_score_need_not_lie_on_the_grid_of_landmarks(lab, customers):
    study = study_of(lab, customers)
    scores = scores_of([f"{id}@2024-03-10" for id in (1, 2, 3, 5)], "2024-03-10", [0.9, 0.8, 0.1, 0.3])
    for spells in (study, landmarks_of(lab, study, "1 month", "2023-12-31")):
        assert_close(spells.monitor(scores)[["n", "event_rate", "brier"]], [4, 0.5, 0.15 / 4])


@pytest.mark.parametrize(("unit", "horizon"), [("month", 2), ("hour", 1000)])
def test_monitoring_equals_evaluating_the_mature_landmarks(lab, unit, horizon):
    random, n = np.random.default_rng(1), 150

    def days(most):
        return pd.to_timedelta(random.integers(1, most * 24, n), "h")

    joined = pd.Timestamp("2023-09-01") + days(200)
    rows = {
        "id": range(n),
        "joined": joined,
        "left_at": joined + days(300),
        "lost_at": joined + days(700),
        "plan": random.choice(["a", "b"], n),
    }
    study = study_of(lab, rows, dropout="lost_at", unit=unit, timezone="America/New_York", keep=["plan"])
    landmarks = landmarks_of(lab, study, "1 month", "2023-12-31")
    spells = landmarks.spells()
    scores = spells[["spell_id"]].assign(
        scored_on=spells.origin_at.dt.date, model="m", horizon=horizon, risk=random.random(len(spells))
    )

    expected = landmarks.evaluate(scores, by=["plan", "origin_at"], mature_only=True)
    numbers = expected.select_dtypes("number").columns.drop("mean_risk")
    monitored = study.monitor(scores, by="plan")
    assert list(monitored.status) == (["evaluated"] * 5 + ["not yet known"] * 2) * 2
    assert_close(monitored[numbers], expected[numbers])


def test_a_study_without_dates_cannot_be_monitored(lab):
    with pytest.raises(AtriskError, match="has no dates"):
        lab.durations("1e 2c").monitor(scores_of([0, 1], "2024-01-01"))


def test_observed_over_expected_has_limits_that_cover(lab):
    rng, groups, size = np.random.default_rng(0), 400 if lab.warehouse.engine == "duckdb" else 200, 150
    risk = rng.uniform(0.01, 0.3, groups * size)
    # The true rate is a constant one that gives 1.5 times the scored risk by day 30, and many drop out.
    event = np.ceil(rng.exponential(-30 / np.log1p(-1.5 * risk))).clip(max=999)
    days = {"left_at": event, "lost_at": np.ceil(rng.exponential(80, len(risk)))}
    rows = {name: pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D") for name, day in days.items()}
    rows |= {"id": range(len(risk)), "joined": "2024-01-01", "world": np.arange(len(risk)) % groups}
    study = study_of(lab, rows, dropout="lost_at", unit="day", keep=["world"])
    rows = study.monitor(scores_of(range(len(risk)), "2024-01-01", risk).assign(horizon=30), by="world")
    assert_close(rows.observed_over_expected, rows.event_rate / rows.mean_risk)
    covered = (rows.observed_over_expected_lower < 1.5) & (rows.observed_over_expected_upper > 1.5)
    assert 0.92 <= covered.mean() <= 0.98


def test_no_events_still_bound_the_ratio(lab):
    study = study_of(lab, {"id": range(50), "joined": "2023-11-15", "left_at": "2024-06-20"})
    row = study.monitor(scores_of(range(50), "2024-01-31")).iloc[0]
    assert_close(row[["n_expected", "observed_over_expected", "observed_over_expected_lower"]], [10, 0, 0])
    # Half the 97.5% point of a chi-squared with one degree of freedom, over the 10 expected.
    assert row.observed_over_expected_upper == pytest.approx(5.024 / 2 / 10, rel=0.02)
