import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from atrisk._models.fitting import CONSTRUCTIONS, Recipe, fit_model
from atrisk._models.model import NewLevelWarning
from atrisk._models.predictions import predict_study
from atrisk._models.training_data import _allowed_memory, require_memory, spans_of
from atrisk.errors import AtriskError
from support import reference
from support.lab import exits

ANYONE = pd.DataFrame(index=[0])


def fit(study, construction, horizon, features=None, **options):
    return fit_model(study, Recipe(construction, horizon, **options), features)


@pytest.mark.parametrize("name", reference.RIGHT_CENSORED)
def test_without_features_hazard_and_ipcw_give_rs_event_probability(lab, name):
    study, expected = lab.reference(name), reference.expected(name)["evaluation"][0]
    for construction in ("hazard", "ipcw"):
        risk = fit(study, construction, expected["horizon"], features=[]).predict(ANYONE)
        assert risk == pytest.approx([expected["event_probability"]], abs=1e-8)


def test_with_delayed_entry_the_hazard_gives_rs_curve(lab):
    table = pd.DataFrame(reference.expected("channing")["km"]["overall"]["table"]).query("time <= 1020")
    model = fit(lab.reference("channing"), "hazard", 1020, features=[])
    curve = model.predict_curve(ANYONE, table["time"].tolist())
    assert curve.iloc[0].tolist() == pytest.approx((1 - table["survival"]).tolist(), abs=1e-8)
    assert "Nobody was at risk in 733 of" in model.card.notes[0]


def test_young_positives_are_no_label_and_later_periods_stay_out(lab):
    study = lab.durations(exits("2e 20c 2e 3c", followup=[20, 20, 3, 3]))
    assert fit(study, "fixed_horizon", 12, features=[]).card.n_spells == 2
    later = lab.durations(exits("1e 3e 3e 3e 3c", x=[0, 1, 1, 1, 0]))
    censored = lab.durations(exits("1e 2c 2c 2c 2c", x=[0, 1, 1, 1, 0]))
    frame = pd.DataFrame({"x": [0, 1]})
    risks = [fit(study, "hazard", 2, features=["x"]).predict(frame) for study in (later, censored)]
    assert risks[0] == pytest.approx(risks[1], abs=1e-12)


def test_expanded_spans_are_the_rows_of_person_periods(study_of, mixed_rows):
    study = study_of(mixed_rows[:100].assign(entry=lambda rows: (rows.index % 3 == 0) * rows["duration"] / 2))
    spans = study.period_spans(6, width=2).sort_values("spell_id")
    spell, *columns = spans_of(spans).expand()
    expected = study.person_periods(6, width=2).sort_values(["spell_id", "period"])
    actual = np.column_stack([spans["spell_id"].to_numpy()[spell], *columns])
    assert actual == pytest.approx(expected[["spell_id", "period", "event", "weight"]].to_numpy(float))


@pytest.mark.parametrize("estimator", ["linear", "boosted"])
@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_awkward_features_are_learnt_and_a_risk_does_not_depend_on_its_batch(
    study_of, mixed_rows, construction, estimator
):
    model = fit(study_of(mixed_rows.assign(same=1)), construction, 6, estimator=estimator)
    risk = model.predict(mixed_rows)
    rate = np.exp(mixed_rows["x"] + (mixed_rows["Plan Name"] == "basic")) / 14
    truth = rate / (rate + 1 / 40) * -np.expm1(-6 * (rate + 1 / 40))
    assert np.abs(risk - truth).mean() < (0.04 if estimator == "linear" else 0.07)
    assert model.card.notes == ["`same` is left out: it is constant."]

    pro = (mixed_rows["Plan Name"] == "pro").to_numpy()
    assert model.predict(mixed_rows[pro].iloc[::-1, ::-1]) == pytest.approx(risk[pro][::-1], abs=1e-14)
    assert model.predict(mixed_rows[:1]) == pytest.approx(risk[:1], abs=1e-14)
    assert model.predict(mixed_rows[:0]).shape == (0,)
    with pytest.warns(NewLevelWarning, match="`Plan Name` .* 'gold'"):
        assert 0 < model.predict(mixed_rows[:1].assign(**{"Plan Name": "gold"}))[0] < 1


@pytest.mark.engines
def test_features_come_from_the_feature_model_and_predictions_have_the_metrics_layout(
    lab, study_of, mixed_rows
):
    features = mixed_rows[["subject_id", "duration"]].assign(
        spell_id=mixed_rows["subject_id"], x=-mixed_rows["x"], _hidden=mixed_rows["outcome"], label=1
    )
    study = study_of(mixed_rows[["subject_id", "duration", "followup", "outcome", "x"]])
    study = replace(study, features_name="features", features_relation=lab.table(features))
    model = fit(study, "hazard", 6)
    predictions = predict_study(study, model, 3)
    assert model.card.features == ["x"]
    assert predictions.drop(columns="risk").iloc[1].to_dict() == {
        "spell_id": 1,
        "model": "hazard",
        "horizon": 3,
    }
    assert predictions["risk"].tolist() == model.predict(features, 3).tolist()
    assert predictions["risk"].corr(features["x"]) < -0.8


@pytest.mark.parametrize(
    ("ids", "message"),
    [([0, 1, 1, 2], "1 rows that repeat a spell_id"), ([0, 1], "no row for some usable spells")],
)
def test_a_feature_model_needs_one_row_per_spell(lab, ids, message):
    features = lab.table({"spell_id": ids, "x": ids})
    with pytest.raises(AtriskError, match=message):
        fit(replace(lab.durations("1e 2e 3c"), features_name="f", features_relation=features), "hazard", 2)


@pytest.mark.parametrize(
    "estimator",
    [
        DummyClassifier(),
        make_pipeline(StandardScaler(), DummyClassifier()),
        GridSearchCV(make_pipeline(DummyClassifier()), {}, cv=2, scoring=lambda *_, sample_weight=None: 0),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring")
def test_weights_reach_the_classifier_at_the_end_of_a_pipeline(study_of, mixed_rows, estimator):
    study = study_of(mixed_rows)
    risk = fit(study, "ipcw", 6, estimator=estimator).predict(mixed_rows[:1])
    assert risk == pytest.approx(study.kaplan_meier(times=[6])["incidence"])


@pytest.mark.parametrize("construction", ["hazard", "ipcw"])
def test_a_pipeline_that_picks_columns_gets_them_by_name(study_of, mixed_rows, construction):
    categories = ["Plan Name", "period"] if construction == "hazard" else ["Plan Name"]
    columns = make_column_transformer((OneHotEncoder(), categories), (StandardScaler(), ["x"]))
    study = study_of(mixed_rows)
    own = fit(study, construction, 6, estimator=make_pipeline(columns, LogisticRegression()))
    built_in = fit(study, construction, 6, features=["x", "Plan Name"])
    assert np.abs(own.predict(mixed_rows) - built_in.predict(mixed_rows)).mean() < 0.015


def test_a_classifier_without_weights_is_refused_only_where_weights_are_needed(lab):
    study = lab.durations(exits("1e 2c 3e 5c 5c", followup=[5, 2, 5, 5, 5], x=[1, 2, 3, 4, 5]))
    options = {"features": ["x"], "estimator": KNeighborsClassifier(4)}
    assert fit(study, "fixed_horizon", 4, **options).predict(pd.DataFrame({"x": [3]})) == [0.5]
    with pytest.raises(AtriskError, match="KNeighborsClassifier takes no sample_weight"):
        fit(study, "ipcw", 4, **options)


@pytest.mark.parametrize(
    ("spells", "construction", "message"),
    [
        ("2e 5c", "hazard", "covers only 5 days"),
        ("2e 5c", "ipcw", "ends before 9 days"),
        ("2e 5c 9c", "fixed_horizon", "has no `followup`"),
        ("9c 10e", "hazard", "no usable event within 9 days"),
        ("(1,2]e (1,9]c", "ipcw", "enters late"),
        ("(5,5]e", "hazard", "no usable spells"),
    ],
)
def test_what_cannot_be_estimated_is_refused(lab, spells, construction, message):
    with pytest.raises(AtriskError, match=message):
        fit(lab.durations(spells), construction, 9, features=[])


def test_a_curve_is_flat_after_the_last_spell_ends(lab):
    assert fit(lab.durations("1e 2k"), "hazard", 9, features=[]).predict(ANYONE) == pytest.approx([0.5])


def test_late_entrants_are_left_out_of_labels_with_a_note(lab):
    model = fit(lab.durations("1e 3c (1,2]e"), "ipcw", 3, features=[])
    assert model.predict(ANYONE) == [0.5]
    assert "1 late entrants" in model.card.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"construction": "cox"}, "no construction 'cox'"),
        ({"horizon": 0}, "positive number"),
        ({"horizon": "12"}, "positive number"),
        ({"horizon": float("nan")}, "positive number"),
        ({"estimator": "forest"}, "no estimator 'forest'"),
        ({"estimator": LinearSVC()}, "no predict_proba"),
        ({"estimator": LogisticRegression}, "Pass an instance"),
        ({"censoring": "yes"}, "censoring cannot be 'yes'"),
        ({"curve_to": 6}, "at least the horizon"),
        ({"construction": "ipcw", "width": 2}, "Only a hazard model"),
    ],
)
def test_bad_arguments_name_the_remedy(arguments, message):
    with pytest.raises(AtriskError, match=message):
        Recipe(**{"construction": "hazard", "horizon": 12} | arguments)


@pytest.mark.parametrize(
    ("horizon", "estimator", "width"),
    [(365, "linear", 1), (1.5, "linear", 0.75), (90, LogisticRegression(), 6)],
)
def test_a_period_ends_on_the_horizon(horizon, estimator, width):
    assert Recipe("hazard", horizon, estimator).period_width == width


@pytest.mark.parametrize("estimator", ["linear", "boosted"])
@pytest.mark.parametrize("mixed_rows", [10_000], indirect=True)
def test_a_longer_curve_leaves_the_risk_within_the_horizon_alone(study_of, mixed_rows, estimator):
    study = study_of(mixed_rows)
    short, long = (fit(study, "hazard", 2, estimator=estimator, curve_to=reach) for reach in (2, 6))
    assert long.predict(mixed_rows) == pytest.approx(short.predict(mixed_rows), abs=1e-9)
    incidence = study.kaplan_meier(times=[6])["incidence"].item()
    assert long.predict(mixed_rows, 6).mean() == pytest.approx(incidence, abs=0.01)


def test_a_model_answers_only_the_horizons_that_it_knows(lab):
    study = lab.durations("1e 2e 3e 4c")
    hazard, ipcw = fit(study, "hazard", 2, features=[], curve_to=3), fit(study, "ipcw", 2, features=[])
    assert hazard.predict_curve(ANYONE).iloc[0].to_dict() == pytest.approx({1: 0.25, 2: 0.5, 3: 0.75})
    conditional = hazard.predict(pd.DataFrame(index=range(3)), given_survival_to=[0, 1, 2])
    assert conditional == pytest.approx([0.5, 2 / 3, np.nan], nan_ok=True)
    with pytest.raises(AtriskError, match="curve ends at 3 days"):
        hazard.predict(ANYONE, 4)
    with pytest.raises(AtriskError, match="knows only the horizon 2"):
        ipcw.predict(ANYONE, 1)
    with pytest.raises(AtriskError, match="from the origin only"):
        ipcw.predict(ANYONE, given_survival_to=1)


def test_a_table_too_large_for_memory_is_refused_before_it_is_fetched(study_of, mixed_rows, monkeypatch):
    study = study_of(mixed_rows)
    monkeypatch.setattr("atrisk._models.training_data._allowed_memory", lambda: 400_000)
    with monkeypatch.context() as patch, pytest.raises(AtriskError, match=r"1,500 rows.*sample=0\.3"):
        patch.setattr(study.warehouse, "query", lambda sql: pytest.fail("rows were fetched"))
        fit(study, "hazard", 6)
    assert 350 < fit(study.sampled(0.3), "hazard", 6).card.n_spells < 550


def test_a_job_s_memory_limit_counts_though_the_host_has_more(monkeypatch):
    require_memory(rows=500_000, columns=2)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "125")
    monkeypatch.setattr("atrisk._models.training_data._allowed_memory", _allowed_memory.__wrapped__)
    with pytest.raises(AtriskError, match=r"needs about 0\.2 GB, and 0\.1 GB may be used"):
        require_memory(rows=500_000, columns=2)


@pytest.mark.engines
def test_a_sample_takes_whole_subjects_and_the_same_ones_on_every_engine(lab):
    rows = exits("1e " * 40, person=np.arange(40) // 2)
    kept = lab.durations(rows, subject="person").sampled(0.25).spells()["subject_id"]
    expected = [p for p in range(20) if hashlib.md5(f"sample:{p}".encode()).digest()[0] < 64]
    assert sorted(kept) == sorted(expected * 2)
