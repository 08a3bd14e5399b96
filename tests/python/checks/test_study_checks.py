"""Each check of a study, where it finds something and where it does not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from atrisk.checks import UnsafeTraining, check_study, refuse_unsafe_training
from atrisk.errors import AtriskError

pytestmark = pytest.mark.engines


def dated(lab, rows, **arguments):
    defaults = {"id": "id", "origin": "signed_up_at", "event": "churned_at", "as_of": "2025-12-31"}
    return lab.study("spells", lab.table(rows), **defaults | arguments)


def with_features(lab, study, features):
    return replace(study, features_name="features", features_relation=lab.table(features))


def with_orders(lab, study, orders):
    source = lab.warehouse.host.render(
        "event_features", lab.table(orders), name="orders", id="id", at="ordered_at"
    )
    return with_features(lab, study, lab.warehouse.sql("features_as_of", study.relation, sources=[source]))


def topic(study, name, **arguments):
    return study.warehouse.macro("study_checks", study.relation, only=[name], **arguments).set_index(
        "signature"
    )


@pytest.mark.spark_short
def test_a_sound_study_passes_every_check(lab, customers):
    orders = customers[["id"]].assign(ordered_at=customers["signed_up_at"])
    study = with_orders(lab, dated(lab, customers), orders)
    rows = check_study(study, 365).set_index("signature")
    assert rows["status"][rows["status"] != "passed"].drop(
        ["feature_stands_in_for_time", "feature_measured_after_event", "feature_updated_in_place"],
        errors="ignore",
    ).to_dict() == {"horizon_inside_inactivity_gap": "skipped"}
    assert (
        rows.loc["thin_risk_set", "statistic"]
        == (np.minimum(customers["age"], customers["wait"]) >= 365).sum()
    )
    refuse_unsafe_training(study)


def test_bad_rows_fail_and_later_signups_do_not(lab):
    rows = pd.DataFrame(
        {
            "id": [1, 2, 3, 3, 4],
            "signed_up_at": ["2025-01-01", "2026-01-01", "2025-01-01", "2025-01-01", None],
            "churned_at": "2025-06-01",
        }
    )
    found = topic(dated(lab, rows), "rows").loc["excluded_rows"]
    assert (found["failed"], found["statistic"]) == (True, 3)
    assert "duplicate_id 2, missing_origin 1" in found["message"]
    later = topic(dated(lab, rows.head(2)), "rows").loc["excluded_rows"]
    assert later["status"] == "passed"
    assert "1 rows begin after as_of" in later["message"]


def test_an_order_on_the_day_of_the_event_stops_a_fit_until_the_remedy_is_taken(lab):
    rows = {
        "id": [1, 2],
        "signed_up_at": ["2025-01-01", "2025-01-01"],
        "churned_at": ["2025-01-01", "2025-01-02"],
    }
    orders = {"id": [1, 2], "ordered_at": ["2025-01-01", "2025-01-01"]}
    with pytest.raises(UnsafeTraining, match=r"For 1 spells, a row of orders .* same_day='exclude'"):
        refuse_unsafe_training(with_orders(lab, dated(lab, rows), orders))
    repaired = with_orders(lab, dated(lab, rows, same_day="exclude"), orders)
    refuse_unsafe_training(repaired)
    assert topic(repaired, "rows").loc["excluded_rows", "status"] == "passed"


def test_a_row_from_after_the_reference_time_is_a_leak(lab):
    study = dated(lab, {"id": [1], "signed_up_at": ["2025-01-01 10:00:00"], "churned_at": ["2025-03-01"]})
    seen = {"_early_last_seen_at": "2025-01-01 10:00:00", "_late_last_seen_at": "2025-01-01 10:00:01"}
    features = {"spell_id": [1]} | {name: [pd.Timestamp(time)] for name, time in seen.items()}
    with pytest.raises(UnsafeTraining, match="used rows of late from after the reference time"):
        refuse_unsafe_training(with_features(lab, study, features))


def test_events_that_stop_early_are_a_stalled_source(lab, customers):
    with pytest.raises(UnsafeTraining, match="Events stop on 2025-12-31, 90 days before as_of"):
        refuse_unsafe_training(dated(lab, customers, as_of="2026-03-31"))
    billed_monthly = customers.assign(churned_at=customers["churned_at"] + pd.offsets.MonthEnd(0))
    refuse_unsafe_training(dated(lab, billed_monthly, as_of="2026-01-30"))
    only_early_events = customers.assign(churned_at=customers["churned_at"].where(customers["wait"] < 60))
    refuse_unsafe_training(dated(lab, only_early_events[customers["age"] > 200]))


def test_a_silent_feature_source_warns(lab, customers):
    features = pd.DataFrame(
        {
            "spell_id": customers["id"],
            "_orders_last_seen_at": customers["signed_up_at"].where(customers["age"] >= 60),
        }
    )
    found = topic(
        dated(lab, customers), "feature_feeds", features=lab.table(features), sources=["orders"]
    ).loc["stale_features"]
    assert (found["status"], found["statistic"]) == ("warning", 60)


def test_activity_studies(lab):
    last_day = pd.Timestamp("2025-06-30")
    days = [
        (subject, last_day - pd.Timedelta(days=day))
        for subject in range(90)
        for day in range(subject // 3, 200, 20)
    ]
    activity = lab.table(pd.DataFrame(days, columns=["id", "active_at"]))
    current, stalled = (
        lab.study(
            "spells_from_activity", activity, id="id", at="active_at", inactive_for="30 days", as_of=as_of
        )
        for as_of in ("2025-06-30", "2025-08-31")
    )
    refuse_unsafe_training(current)
    with pytest.raises(UnsafeTraining, match="All activity stops on 2025-06-30"):
        refuse_unsafe_training(stalled)
    landmarks = lab.study("landmarks", current.relation, every="1 month", start="2025-01-31")
    assert [
        topic(study, "follow_up", horizon=horizon).loc["horizon_inside_inactivity_gap", "status"]
        for study, horizon in [(current, 29), (current, 30), (landmarks, 29)]
    ] == ["error", "passed", "warning"]


@pytest.mark.parametrize(
    ("exits", "words"),
    [
        ("(0,1]e (2,5]e (2,6]c (3,7]e", "Nobody is at risk just after time 1,"),
        ("(0,1]e (0,9]c (2,9]c", "only 2 spells at risk"),
        ("1c 2e 9c", "Only 1 spells are still at risk"),
    ],
)
def test_thin_and_empty_risk_sets_warn(lab, exits, words):
    found = topic(lab.durations(exits), "follow_up", horizon=6).loc["thin_risk_set"]
    assert found["status"] == "warning"
    assert words in found["message"]


def test_heavy_dropout_and_large_weights_warn_and_block_nothing(lab):
    study = lab.durations("1e " + "2c " * 19 + "9c", keep=[])
    rows = check_study(study, 5).set_index("signature")
    found = rows.loc[["heavy_dropout", "large_weights", "small_effective_size"]]
    assert found["status"].eq("warning").all()
    assert found["statistic"].tolist() == pytest.approx([0.95, 20, round(21**2 / 401)])
    assert not rows["failed"].any()
    refuse_unsafe_training(study)


def test_dropout_is_compared_among_those_at_risk(lab, customers):
    """x only predicts the event, and dropout comes late, so it is rarer with x but does not depend on it."""
    rng = np.random.default_rng(3)
    plan = rng.choice(["basic", "pro"], len(customers))
    stay = rng.weibull(3, len(customers)) * np.where(plan == "basic", 500, 700)
    rows = customers.assign(plan=plan, left_at=customers["signed_up_at"] + pd.to_timedelta(stay.round(), "D"))
    study = dated(lab, rows, dropout="left_at", keep=["x", "plan"])
    found = topic(study, "dropout", columns=["x", "plan"]).iloc[0]
    assert found["status"] == "warning"
    assert " with plan, which" in found["message"]
    assert topic(study, "dropout", columns=["x"]).iloc[0]["status"] == "passed"


def test_columns_joined_at_the_extract_are_found(lab, customers):
    features = lab.table(
        {
            "spell_id": customers["id"],
            "x": customers["x"],
            "idle": (customers["age"] - customers["wait"]).clip(lower=0),
        }
    )
    study = dated(lab, customers)
    assert topic(study, "columns", features=features, columns=["x", "idle"])["status"].tolist() == [
        "warning",
        "error",
        "warning",
    ]
    assert topic(study, "columns", features=features, columns=["x"])["status"].tolist() == ["passed"] * 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"only": ["leak"]}, "Use any of: rows"), ({"sources": ["orders"]}, "as `features`")],
)
def test_bad_arguments(warehouse, arguments, words):
    with pytest.raises(AtriskError, match=words):
        warehouse.sql("study_checks", "spells", **arguments)
