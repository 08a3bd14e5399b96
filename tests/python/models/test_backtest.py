import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from atrisk._models.backtest import candidates, run_backtest
from atrisk._models.fitting import CONSTRUCTIONS
from atrisk._models.splits import split_by_subject, splits_in_time
from atrisk._models.training_data import is_landmarks
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError, AtriskWarning


def churn(lab, customers):
    return lab.study(
        "spells",
        lab.table(customers),
        id="customer_id",
        origin="signed_up_on",
        event="churned_on",
        as_of="2025-12-31",
        unit="month",
        keep=["seats", "noise", "plan"],
    )


def backtest(study, horizon=3, constructions=None, estimators="linear", splits=1):
    return run_backtest(study, candidates(horizon, constructions, estimators, "auto", None), splits, print)


@pytest.mark.engines
def test_each_split_has_100_of_each_outcome_on_both_sides(lab, customers):
    study = churn(lab, customers)
    earlier, later = splits_in_time(study, 3, 2)
    for split in (earlier, later):
        labels = split.test.labels(3)
        assert labels["label"].notna().all()
        assert labels["label"].value_counts().min() >= 100
        assert split.train.labels(3)["label"].value_counts().min() >= 100
        assert labels["origin_at"].min().date() == split.date + datetime.timedelta(1)
    assert earlier.test.spells()["origin_at"].max().date() <= later.date


def test_a_test_set_spans_the_seasons_if_it_can(lab, customers):
    (split,) = splits_in_time(churn(lab, customers), 3, 1)
    origins = split.test.spells()["origin_at"]
    assert origins.dt.month.nunique() == 12 and len(origins) < 1000


def test_no_split_leaves_training_a_handful_of_mature_spells(lab, customers):
    assert splits_in_time(churn(lab, customers[:700]), 12, 1) == []


def test_a_split_date_is_taken_as_given_and_judged(lab, customers):
    study = churn(lab, customers)
    result = study.backtest(3, "hazard", "linear", split_date="2025-03-31")
    assert result.split_dates == ["2025-03-31"]
    assert f"{len(result.predictions):,} subjects" in result.coverage and "to 2025-09-30" in result.coverage
    with pytest.warns(AtriskWarning, match="the training side has .* under 100"):
        study.backtest(3, "hazard", "linear", split_date="2023-05-31")
    with pytest.raises(AtriskError, match=r"the test side has 0 events .* an earlier date"):
        study.backtest(3, split_date="2025-11-30")


def test_nothing_after_the_split_date_changes_the_tested_models(lab, customers):
    before = backtest(churn(lab, customers), constructions=CONSTRUCTIONS, estimators=["auto", "boosted"])
    date = datetime.date.fromisoformat(before.split_dates[0])
    changed = customers.copy()
    later_spell = changed["signed_up_on"] > date
    open_at_split = ~later_spell & (changed["churned_on"].fillna(datetime.date.max) > date)
    changed.loc[open_at_split, "churned_on"] = date + datetime.timedelta(1)
    changed.loc[later_spell, ["seats", "plan"]] = 1000, "enterprise"
    after = backtest(
        churn(lab, changed.iloc[::-1]), constructions=CONSTRUCTIONS, estimators=["auto", "boosted"]
    )

    assert after.split_dates == before.split_dates
    assert len(before.tested[0]) == 6
    for name, model in before.tested[0].items():
        assert after.tested[0][name].card == model.card
        assert after.tested[0][name].predict(customers) == pytest.approx(model.predict(customers), abs=1e-10)
    assert np.abs(after.model.predict(customers) - before.model.predict(customers)).mean() > 0.02


@pytest.mark.engines
def test_a_backtest_finds_what_matters_and_refits_on_everything(lab, customers):
    study = churn(lab, customers)
    result = backtest(study, splits=2)
    assert result.notes == []
    assert (result.model.card.name, result.model.card.as_of) == ("hazard", "2025-12-31")
    assert result.model.card.curve_to == study.spells()["duration"].nlargest(50).min() // 1
    assert result.by_split["split"].unique().tolist() == result.split_dates
    assert result.by_split["n"].sum() == result.evaluation["n"].sum() == len(result.predictions)
    assert result.evaluation["brier"].tolist() == pytest.approx(
        study.evaluate(result.predictions)["brier"].tolist()
    )
    assert (result.comparison.query("reference == 'null model'")["brier_difference_upper"] < 0).all()
    increase = result.importance.set_index("feature")["brier_increase"]
    assert increase["seats"] > 0.02 > 0.002 > increase[["noise", "plan"]].abs().max()


def test_a_clearly_better_model_is_chosen_over_the_preferred_one(study_of):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    rows = pd.DataFrame(
        {"subject_id": range(2000), "duration": rng.exponential(np.exp(x**2)), "outcome": 1, "x": x}
    )
    assert backtest(study_of(rows), 1, "ipcw", ["linear", "boosted"]).model.card.name == "ipcw_boosted"


def test_too_little_history_falls_back_to_subjects_and_says_so(lab, customers):
    result = backtest(churn(lab, customers.assign(seats=1)), horizon=20, constructions="hazard")
    assert result.split_dates == []
    assert "A quarter of the subjects were held out" in result.notes[0]
    assert "does not show that hazard is better than one risk for everybody" in result.notes[1]


def test_a_split_by_subject_keeps_a_subjects_landmarks_together(lab, customers):
    landmarks = lab.study("landmarks", churn(lab, customers[:200]).relation, "3 months", "2023-03-31")
    split = split_by_subject(landmarks, 1e-9)
    train, test = split.train.spells(), split.test.spells()
    assert len(train) + len(test) >= (landmarks.spells()["followup"] > 0).sum()
    assert test["subject_id"].duplicated().any()
    assert set(train["subject_id"]).isdisjoint(test["subject_id"])


def test_kept_columns_with_a_landmarks_names_do_not_make_a_study_landmarks(lab, customers):
    columns = "*, 1 as tenure, 1 as days_inactive"
    lookalike = lab.table(f"select {columns} from {churn(lab, customers[:10]).relation}")
    assert not is_landmarks(StudyTables(lab.warehouse, "lookalike", lookalike))


def test_a_candidate_that_cannot_be_fitted_is_reported_and_the_rest_go_on(study_of, mixed_rows):
    study = study_of(mixed_rows.drop(columns="followup"))
    result = backtest(study, constructions=CONSTRUCTIONS)
    assert result.evaluation["model"].tolist() == ["hazard", "ipcw"]
    assert result.notes[1].startswith("Not tested: fixed_horizon. study has no `followup`")
    with pytest.raises(AtriskError, match=r"No candidate could be fitted.*sample_weight"):
        backtest(study, constructions="ipcw", estimators=KNeighborsClassifier())


def test_an_activity_study_is_judged_against_recency(lab):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 300, (1500, 1)) + rng.exponential(20, (1500, 8)).cumsum(axis=1).astype(int)
    activity = {"id": np.repeat(range(1500), 8), "day": (np.datetime64("2025-01-01") + days.ravel()).tolist()}
    spells = lab.build("spells_from_activity", lab.table(activity), "id", "day", "40 days", "2025-12-31")
    result = backtest(lab.study("landmarks", spells, "1 month", "2025-01-31"), 30, "ipcw")
    scores = result.evaluation.set_index("model")
    assert scores.loc["recency", "ipa"] > 0.2
    assert set(result.comparison.query("model == 'ipcw'")["reference"]) == {"null model", "recency"}
    assert "at 5 of the landmarks, from 2025-07-31 to 2025-11-30" in result.coverage
