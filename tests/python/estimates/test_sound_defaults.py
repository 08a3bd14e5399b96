"""Ordinary situations in which a default once gave a biased or an invented figure."""

import numpy as np
import pandas as pd
import pytest

from atrisk import AtriskError
from atrisk._study import Study
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines


def dated(lab, rows, **options):
    defaults = {"id": "id", "origin": "origin", "event": "event", "as_of": "2025-12-31", "unit": "month"}
    return lab.study("spells", lab.table(rows), **defaults | options)


def predicted(ids, risk, horizon):
    return pd.DataFrame({"spell_id": ids, "model": "m", "horizon": horizon, "risk": risk})


def test_drift_between_cohorts_does_not_bias_the_metrics(lab):
    rng, n = np.random.default_rng(0), 6000
    followup = rng.uniform(0, 24, n)
    rate = 0.02 * np.exp(0.7 * rng.normal(size=n)) * np.where(followup < 12, 3, 1)
    time, risk, mature = rng.exponential(1 / rate), -np.expm1(-12 * rate), followup >= 12
    rows = pd.DataFrame({"subject_id": range(n), "duration": time, "status": 1, "followup": followup})
    study, own = lab.durations(rows), lab.durations(rows[mature])
    risks = predicted(range(n), risk, 12)

    scores = study.evaluate(risks).iloc[0]
    event = time[mature] <= 12
    auc = (risk[mature][event][:, None] > risk[mature][~event]).mean()
    assert_close(scores[["n", "event_rate", "auc"]], [mature.sum(), event.mean(), auc])
    assert f"Immature spells left out: {(~mature).sum():,}." in scores["note"]
    everyone = study.evaluate(risks, mature_only=False).iloc[0]
    assert everyone["n"] == n and everyone["auc"] > auc + 0.05
    assert study.evaluate(risks.assign(w=1.0), censoring_weight="w")["n"].item() == n

    index, columns = study.concordance(risks), ["harrell_c_to_horizon", "uno_c"]
    assert_close(index[columns], own.concordance(risks[mature])[columns])
    assert_close(index["harrell_c"], study.concordance(risks, mature_only=False)["harrell_c"])
    both = pd.concat([risks, predicted(range(n), risk / 2, 6)])
    assert_close(*(each.integrated_brier(both)["integrated_brier"] for each in (study, own)))


def test_months_from_a_month_end_end_on_month_ends(lab):
    origins = np.repeat(pd.date_range("2024-01-31", periods=12, freq="ME"), 7)
    events = [origin + pd.offsets.MonthEnd(1 + index % 7) for index, origin in enumerate(origins)]
    study = dated(lab, {"id": range(84), "origin": origins, "event": events})
    assert_close(study.labels([1, 3, 6]).groupby("horizon")["label"].mean(), [1 / 7, 3 / 7, 6 / 7])
    assert study.person_periods()["period_start_at"].dt.is_month_end.all()
    assert (study.as_of("2024-11-30").spells()["followup"].dropna() % 1 == 0).all()


@pytest.mark.parametrize(
    ("every", "start", "label"), [("1 month", "2024-01-30", 0), ("1 day", "2024-04-30", 1)]
)
def test_monitor_counts_months_as_its_landmarks_do(lab, every, start, label):
    spells = dated(lab, {"id": [1], "origin": "2024-01-01", "event": "2024-05-31"})
    study = lab.study("landmarks", spells.relation, every, start, "2024-04-30")
    assert study.labels(1).set_index("spell_id")["label"]["1@2024-04-30"] == label
    scores = predicted(["1@2024-04-30"], 0.5, 1).assign(scored_on=pd.Timestamp("2024-04-30").date())
    assert study.monitor(scores)["n_event"].item() == label


def test_nothing_is_estimated_before_the_first_entry_and_the_rest_is_marked(lab):
    rows = {
        "id": range(4),
        "origin": "2018-01-15",
        "seen": "2021-01-15",
        "event": ["2022-01-15", None, None, None],
    }
    study = dated(lab, rows, entry="seen")
    vintage = study.vintage([12, 48])
    assert vintage["incidence"].isna().all() and vintage["note"].str.contains("observed").all()
    for curve in (
        study.kaplan_meier(times=[12, 48]),
        study.cumulative_incidence(times=[12, 48]),
        study.dropout_sensitivity(multipliers=[1], times=[12, 48]).query("multiplier == 1"),
    ):
        assert_close(curve["incidence"], [np.nan, 0.25])
        assert ["this early" in curve["note"].iloc[0], "conditional" in curve["note"].iloc[1]] == [True, True]
    assert "conditional" in study.survival_summary(48)["note"].item()
    answers = study.intake(48).set_index("topic")["answer"]
    assert answers[["rate", "median", "rmst"]].str.contains("conditional").all()
    assert "this early" in study.intake(12).set_index("topic")["answer"]["rate"]
    assert study.kaplan_meier(times=[48], given_survival_to=36)["note"].isna().all()


def test_the_note_of_an_emptied_risk_set_travels(lab):
    study = lab.reference("channing")
    compared = study.compare_groups("grp", 1080, reference="female").set_index("contrast")
    assert compared["note"].str.contains("In this group: .* risk set empties").all()
    later = study.compare_groups("grp", 1080, reference="female", given_survival_to=816).set_index("contrast")
    assert_close(later["estimate"]["rmst_difference"], 991.0924149726587 - 1003.6270514493341)
    assert later["note"].isna().all()
    summary = study.survival_summary(1080, "grp", given_survival_to=816)
    assert_close(summary[["rmst_se", "median"]], [[8.840054272755703, 1021], [12.405953283877546, 1009]])


@pytest.mark.filterwarnings("ignore:Events to learn")
def test_models_warn_of_a_stretch_that_nobody_was_observed_in(lab):
    rows = exits("1e 2e 2c (4,5]e (4,6]e (4,7]c", x=[1, 0, 1, 0, 1, 0])
    study = lab.durations(rows, keep=["x"])
    with pytest.warns(match="Nobody was at risk in 2 of the 6"):
        model = study.fit(horizon=6)
    cox = study.cox("x", horizon=6)
    assert "from 2 to 4" in cox.notes[-1]
    for fitted in (model, cox):
        fitted.predict(rows, 2)
        with pytest.warns(match="[Nn]obody"):
            fitted.predict(rows, 6)


def test_infinite_times(lab):
    if lab.warehouse.engine == "spark":
        pytest.skip("Spark has none")
    rows = """select id, cast(origin as date) as origin, cast(event as timestamptz) as event from (values
        (1, '-infinity', null), (2, '2025-01-01', 'infinity'), (3, '2025-01-01', '-infinity'),
        (4, 'infinity', null)) as given(id, origin, event)"""
    spells = dated(lab, rows).spells().sort_values("spell_id")
    outcomes = spells["excluded"].fillna(spells["exit_type"]).tolist()
    assert outcomes == ["unreadable_time", "administrative", "exit_before_origin", "origin_after_as_of"]
    if lab.warehouse.engine == "postgres":
        with pytest.raises(AtriskError, match=r"'origin' holds '-infinity'"):
            lab.warehouse.query(rows)


def test_text_ids_match_integers_only_as_they_are_written(lab):
    people = lab.table({"id": [7, 8], "origin": "2025-06-01", "event": None})
    log = lab.table({"who": ["7", "007", "guest", "008"], "day": "2025-05-01", "later": "2025-07-01"})
    study = lab.study("spells", people, "id", "origin", "event", "2025-12-31")
    source = lab.warehouse.host.render("event_features", log, "log", "who", "day")
    features = lab.warehouse.macro("features_as_of", study.relation, [source]).sort_values("spell_id")
    assert features["log_count_all"].tolist() == [1, 0]
    ended = lab.study(
        "spells_from_events", people, log, "id", "id", "origin", "later", "2025-12-31", event_subject="who"
    )
    assert ended.spells().sort_values("spell_id")["exit_type"].tolist() == ["event", "administrative"]
    if lab.warehouse.engine == "duckdb":
        activity = f"(select who as id, later from {log})"
        runs = lab.study(
            "spells_from_activity", activity, "id", "later", "9 days", "2025-12-31", subjects=people
        )
        assert sorted(runs.spells()["subject_id"]) == ["007", "008", "7", "8", "guest"]


def test_names_that_an_engine_would_merge_are_refused(lab):
    source = lab.warehouse.host.render(
        "event_features", "log", "a", "id", "at", ["1 day", "all"], sum=["é" * 30]
    )
    if lab.warehouse.engine == "postgres":
        with pytest.raises(AtriskError, match="longer than the 63 bytes"):
            lab.warehouse.sql("features_as_of", "spells", [source])
    else:
        assert "é" * 30 + "_all" in lab.warehouse.sql("features_as_of", "spells", [source])


def test_a_snapshots_record_of_a_deletion_holds_no_value(lab):
    study = dated(lab, {"id": [1, 2], "origin": "2025-06-01", "event": None})
    versions = {"id": [1, 1, 2, 2], "tier": "gold", "dbt_is_deleted": ["False", "True"] * 2}
    versions["dbt_valid_from"] = ["2025-01-01", "2025-03-01", "2025-01-01", "2025-09-01"]
    versions["dbt_valid_to"] = ["2025-03-01", None, "2025-09-01", None]
    source = lab.warehouse.host.render("snapshot_features", lab.table(versions), "plan", "id", ["tier"])
    features = lab.warehouse.macro("features_as_of", study.relation, [source]).sort_values("spell_id")
    assert features["plan_tier"].fillna("none").tolist() == ["none", "gold"]


@pytest.mark.parametrize(
    ("rule", "events"), [(None, [0] * 5), (True, [1, 0, 1, 0, 0]), ("not moved", [1, 0, 0, 0, 0])]
)
def test_a_return_on_the_day_of_discharge(lab, rule, events):
    days = {"came": [1, 5, 1, 5, 20], "went": [5, 9, 5, 9, 20]}
    rows = {name: [f"2025-01-{day:02}" for day in listed] for name, listed in days.items()}
    stays = lab.table(rows | {"id": range(5), "who": [1, 1, 2, 2, 3], "moved": np.arange(5) == 3})
    sql = lab.warehouse.sql(
        "spells_from_events", stays, stays, "id", "who", "went", "came", "2025-12-31", same_day_event=rule
    )
    study = Study(lab.warehouse, "stays", lab.table(sql))
    assert study.labels(30).sort_values("spell_id")["label"].tolist() == events
    finding = (
        lab.warehouse.macro("study_checks", study.relation, only=["rows"])
        .set_index("signature")
        .loc["same_day_events"]
    )
    assert (finding["status"], finding["statistic"]) == (("warning", 2) if rule is None else ("passed", 0))
