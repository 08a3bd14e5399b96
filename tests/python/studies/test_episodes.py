import numpy as np
import pandas as pd
import pytest

import atrisk
from support import reference
from support.lab import assert_close
from support.loan_book import loan_book

R = reference.expected("time_varying")


@pytest.mark.engines
def test_pieces_by_hand(lab):
    people = {"who": [1, 2, 3], "began": "2024-01-31", "left_on": ["2024-04-10", None, "2024-01-31"]}
    study = lab.study("spells", lab.table(people), "who", "began", "left_on", "2024-03-31", "month")
    # On day 0, twice on one day, on the day of the exit, and before the origin.
    changes = lab.table(
        {
            "who": [1, 1, 1, 3, 2],
            "on_day": ["2024-01-31", "2024-02-15", "2024-02-15", "2024-01-31", "2020-01-01"],
        }
    )
    rows = (
        lab.study("episodes", study.relation, "1 month", changes, "who", "on_day")
        .spells()
        .sort_values(["subject_id", "spell_piece"])
    )
    assert rows.spell_id.tolist() == ["1", "1/2", "1/3", "1/4", "2", "2/2", "2/3", "3"]
    assert_close(rows.entry, [0, 15 / 29, 1, 2, 0, 1, 2, 0])
    assert_close(rows.duration, [15 / 29, 1, 2, None, 1, 2, None, 0])
    assert rows.exit_type.fillna("").tolist() == [
        "cut",
        "cut",
        "administrative",
        "",
        "cut",
        "administrative",
        "",
        "event",
    ]
    assert rows.reference_utc.dt.strftime("%m-%d %H").tolist()[:3] == ["01-31 23", "02-15 23", "02-29 23"]


@pytest.mark.engines
@pytest.mark.parametrize("repeats", [False, True])
def test_cuts_alone_change_no_estimate(lab, repeats):
    rows = reference.data("competing").assign(
        followup=lambda rows: rows.duration + rows.subject_id % 20, person=lambda rows: rows.subject_id // 2
    )
    whole = lab.durations(rows, keep=["grp", "x"], subject="person" if repeats else None)
    pieces = lab.study("episodes", whole.relation, "4 days")
    risks = pd.DataFrame({"spell_id": rows.subject_id, "model": "m", "horizon": 12, "risk": rows.risk})
    for call in [
        lambda study: study.kaplan_meier("grp"),
        lambda study: study.cumulative_incidence(times=[10]),
        lambda study: study.survival_summary(20),
        lambda study: study.weighted_kaplan_meier("grp", times=[5, 12])[["n_risk", "survival", "incidence"]],
        lambda study: (
            study.labels(12, weights_by="grp")
            .astype({"spell_id": int})
            .sort_values("spell_id", ignore_index=True)
        ),
        lambda study: study.evaluate(risks),
        lambda study: study.cox(["x"]).summary[["coef", "se"]],
        lambda study: (
            study.fit("hazard", 12, "linear").predict_curve(rows.assign(x=0.0).head(1), [12]).round(2)
        ),
    ]:
        pd.testing.assert_frame_equal(call(pieces), call(whole), rtol=1e-8)


def assert_equals_r(study, changes, covariates, expected):
    """A change counts from the day after its own, and one on day 0 from the start."""
    source = atrisk.event_features(changes, "now", "subject_id", "on_day", last=["level"])
    pieces = study.episodes(changes=changes, id="subject_id", at="on_day").features_as_of([source])
    features = f"select spell_id, coalesce(now_last_level, 0) as level from {pieces.features_relation}"
    model = atrisk.Study(
        study.warehouse, "pieces", pieces.relation, "features", study.warehouse.kept(features)
    ).cox(["level", *covariates])
    assert not model.clustered
    assert_close(model.summary[["coef", "se"]].T, [expected["coef"], expected["se"]], 1e-6)
    return model


def dated(rows, keep):
    origin = pd.Timestamp("1970-01-01")
    exit = origin + pd.to_timedelta(rows.duration, "D")
    rows = rows.assign(began=origin, died=exit.where(rows.status == 1), lost=exit)
    return atrisk.spells(rows, "subject_id", "began", "died", "2000-01-01", dropout="lost", keep=keep)


def on_days(changes, days):
    return changes.assign(on_day=pd.Timestamp("1970-01-01") + pd.to_timedelta(days, "D"))


def test_a_simulated_covariate_equals_r():
    changes = reference.data("changes")
    assert_equals_r(dated(reference.data("ties"), ["x"]), on_days(changes, changes.day), ["x"], R["ties"])


def test_a_transplant_is_no_benefit_on_jasa():
    rows = reference.data("jasa")
    moved = rows.dropna(subset="transplant_date")
    waited = (pd.to_datetime(moved.transplant_date) - pd.to_datetime(moved.accept_date)).dt.days
    model = assert_equals_r(
        dated(rows, ["age", "surgery"]), on_days(moved.assign(level=1), waited), ["age", "surgery"], R["jasa"]
    )
    assert 0.8 < model.summary.hazard_ratio["level"] < 1.2


def test_bilirubin_equals_r_on_pbcseq():
    visits = reference.data("pbcseq_visits")
    assert_equals_r(
        dated(reference.data("pbcseq"), ["age"]),
        on_days(visits.assign(level=visits.bili), visits.day),
        ["age"],
        R["pbcseq"],
    )


@pytest.fixture(scope="module")
def book():
    panel, truth = loan_book(0, 30_000)
    study = atrisk.spells_from_panel(panel, "loan", "month_end", "late >= 3", "2025-12-31", "funded")
    source = atrisk.event_features(panel, "loan", "loan", "month_end", last=["late"])
    return study, study.episodes("1 month").features_as_of([source]), truth


def test_weights_on_the_history_undo_the_sale_of_late_loans(book):
    study, pieces, truth = book
    assert study.kaplan_meier(times=[12]).lower[0] > 1 - truth
    weighted = pieces.weighted_kaplan_meier("loan_last_late", times=[12]).iloc[0]
    assert weighted.lower < 1 - truth < weighted.upper
    labels = pieces.labels(12, weights_by="loan_last_late")
    assert_close((labels.ipcw_label * labels.ipcw_weight).sum() / len(labels), weighted.incidence)


def test_a_hazard_follows_a_path():
    rng, size = np.random.default_rng(0), 20_000
    # The rate is tripled from a change that falls inside a month.
    changed_on, wait = rng.uniform(0, 12, size), rng.exponential(size=size) / 0.03
    rows = pd.DataFrame(
        {
            "id": range(size),
            "changed_on": changed_on,
            "t": np.where(wait < changed_on, wait, changed_on + (wait - changed_on) / 3),
        }
    )
    study = atrisk.spells_from_durations(rows, "id", "t", "true", "month", followup="12", keep=["changed_on"])
    pieces = study.episodes(changes=rows, id="id", at="changed_on")
    features = study.warehouse.kept(
        f"select spell_id, cast(entry > 0 as int) as stressed from {pieces.relation}"
    )
    model = atrisk.Study(study.warehouse, "pieces", pieces.relation, "features", features).fit(horizon=12)
    path = pd.DataFrame({"time": [4, 6], "stressed": [1, 0]})
    curve = model.predict_curve(pd.DataFrame({"stressed": [0]}), [4, 5, 12], path=path)
    assert_close(curve, -np.expm1(-0.03 * np.array([4, 7, 16])), 0.012)
    with pytest.raises(atrisk.AtriskError, match="A path needs"):
        model.predict_curve(pd.DataFrame({"stressed": [0]}), path=path.assign(rain=1))


def test_a_backtest_sees_only_first_pieces_and_the_rest_refuse(book):
    pieces = book[1].sampled(0.3)
    result = pieces.backtest(12, estimators="linear")
    assert not result.predictions.spell_id.str.contains("/").any()
    assert result.predictions.risk.nunique() == 1
    for refused in [
        lambda: pieces.score(result.model),
        lambda: pieces.landmarks("1 month", "2024-01-31"),
        lambda: pieces.episodes("1 week"),
        lambda: pieces.evaluate(result.predictions, weights_by="loan_last_late"),
    ]:
        with pytest.raises(atrisk.AtriskError, match="episodes"):
            refused()
    with pytest.raises(atrisk.AtriskError, match="over 2 billion"):
        atrisk.spells_from_durations(pd.DataFrame({"t": [1e12]}), duration="t", event="true").episodes(
            "1 day"
        )
