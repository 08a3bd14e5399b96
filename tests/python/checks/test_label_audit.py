"""Each signature fails on its own fault and passes otherwise. Labels are stacked, to share one query."""

import numpy as np
import pandas as pd
import pytest

from atrisk.checks import audit, label_rates
from atrisk.errors import AtriskError
from support import reference

AS_OF = pd.Timestamp("2025-12-31")
TREND, ZEROS, ONES = "rate_rises_with_observation_time", "young_rows_labelled_zero", "young_positives_kept"
EVENT, DRIFT, ROWS = "label_disagrees_with_event", "drift_between_cohorts", "unusable_rows"
STAND_IN, LEAK = "feature_stands_in_for_time", "feature_measured_after_event"


def audit_each(warehouse, tables, **arguments):
    stacked = pd.concat([table.assign(kind=kind) for kind, table in tables.items()], ignore_index=True)
    defaults = {"label": "label", "origin": "signed_up_at", "as_of": "2025-12-31"}
    return audit(warehouse, stacked, group_by=["kind"], **defaults | arguments).set_index(
        ["kind", "signature"]
    )


def having(status, rows):
    return {
        kind: {name for _, name in part.index[part["status"] == status]}
        for kind, part in rows.groupby("kind")
    }


def small(*rows):
    """Rows of (days observed, days to the event, label, weight)."""
    age, wait, label, weight = (pd.Series(column, dtype=float) for column in zip(*rows, strict=True))
    origin = AS_OF - pd.to_timedelta(age, "D")
    return pd.DataFrame(
        {
            "signed_up_at": origin,
            "churned_at": origin + pd.to_timedelta(wait, "D"),
            "label": label,
            "w": weight,
        }
    )


@pytest.fixture(scope="module")
def labels(customers):
    in_time = customers["wait"] <= customers["age"].clip(upper=365)
    mature = customers["age"] >= 365
    return {
        "mature": customers.assign(label=customers["mature"]),
        "snapshot": customers.assign(label=customers["snapshot"]),
        "zero_filled": customers.assign(label=in_time * 1),
        "young_positives": customers.assign(label=in_time * 1)[in_time | mature],
        "mature_snapshot": customers.assign(label=customers["snapshot"])[mature],
        "drifting": customers.assign(label=customers["mature"])[
            ~in_time | (customers["id"] % 1000 < customers["age"] - 200)
        ],
    }


@pytest.mark.engines
@pytest.mark.spark_short
def test_each_wrong_label_fails_its_own_signatures(warehouse, customers, labels):
    rows = audit_each(warehouse, labels, horizon=365, event="churned_at")
    assert having("error", rows) == {
        "mature": set(),
        "drifting": set(),
        "snapshot": {TREND, ZEROS, EVENT},
        "zero_filled": {TREND, ZEROS},
        "young_positives": {ONES},
        "mature_snapshot": {EVENT},
    }
    assert {kind: found for kind, found in having("warning", rows).items() if found} == {"drifting": {DRIFT}}
    assert rows["failed"].equals(rows["status"] == "error")

    young = customers["age"] < 364
    assert rows.loc[("snapshot", ZEROS), "statistic"] == (young & (customers["snapshot"] == 0)).sum()
    snapshot = rows.loc[("snapshot", EVENT)]
    assert snapshot["statistic"] == customers["wait"].between(367, customers["age"]).sum()
    assert snapshot["table_rate"] == pytest.approx(customers["snapshot"].mean())
    assert snapshot["correct_rate"] == pytest.approx(customers["mature"].mean())
    assert f"{customers['mature'].mean():.1%}" in snapshot["message"]
    assert rows["message"][rows["failed"]].str.contains("atrisk.labels").all()


@pytest.mark.engines
@pytest.mark.parametrize(
    ("given", "failing"),
    [
        ({}, {"snapshot", "zero_filled", "young_positives", "mature_snapshot", "drifting"}),
        ({"horizon": 365}, {"snapshot", "zero_filled", "young_positives"}),
        ({"event": "churned_at"}, {"snapshot", "zero_filled", "young_positives", "mature_snapshot"}),
    ],
)
def test_what_can_be_told_from_less(warehouse, labels, given, failing):
    errors = having("error", audit_each(warehouse, labels, **given))
    assert {kind for kind, found in errors.items() if found} == failing


def test_a_trend_needs_both_size_and_significance(warehouse):
    def table(per_day, rise):
        age = np.repeat(np.arange(100), per_day)
        label = (np.arange(len(age)) * 0.6180339887 % 1) < 0.4 + rise * age / 100
        return pd.DataFrame({"signed_up_at": AS_OF - pd.to_timedelta(age, "D"), "label": label})

    rows = audit_each(warehouse, {"slight": table(2000, 0.04), "few": table(1, 0.2), "both": table(50, 0.2)})
    assert having("error", rows) == {"slight": set(), "few": set(), "both": {TREND}}
    assert rows.loc[("slight", TREND), "statistic"] == pytest.approx(0.04, abs=0.002)


@pytest.mark.engines
def test_repeated_subjects_are_one_piece_of_evidence(warehouse):
    age = np.arange(40)
    once = pd.DataFrame(
        {
            "id": age,
            "signed_up_at": AS_OF - pd.to_timedelta(age, "D"),
            "label": ((age * 7 + 30) % 40) < 12 + age / 2,
        }
    )
    tables = {"repeated": pd.concat([once] * 50)}
    assert having("error", audit_each(warehouse, tables)) == {"repeated": {TREND}}
    assert having("error", audit_each(warehouse, tables, subject="id")) == {"repeated": set()}


@pytest.mark.engines
def test_small_tables_worked_by_hand(warehouse):
    old = [(600, 45, 1, 1), (600, None, 0, 1)]
    tables = {
        "young_positive": small(*old, (90, 45, 1, 1)),
        "weighted": small((600, 45, 1, 1), (600, None, 0, 2), (90, 45, 1, 1), (90, None, 0, 0)),
        "on_the_horizon": small(*old, (365, 365, 1, 1), (365, None, 0, 1), (600, 366, 0, 1)),
        "a_day_out": small(*old, (600, 365, 0, 1)),
        "all_a_day_out": small(*old, *[(600, 365, 0, 1)] * 9),
        "all_a_day_short": small(*[(364, None, 0, 1)] * 3),
        "missed": small(*old, (600, 100, 0, 1)),
        "no_event": small(*old, (600, None, 1, 1)),
        "event_after_as_of": small(*old, (600, 700, 0, 1)),
        "starts_later": small(*old, (-3, None, 0, 1)),
        "bad": small(*old, (None, None, 0, 1), (600, None, 2, 1), (600, -5, 1, 1), (600, None, 0, -1)),
        "unlabelled": small((600, None, None, 1)),
        "dropout": small(*old, (600, None, None, 1)),
    }
    rows = audit_each(warehouse, tables, horizon=365, event="churned_at", weight="w")
    assert {kind: found for kind, found in having("error", rows).items() if found} == {
        "young_positive": {ONES},
        "all_a_day_out": {EVENT},
        "all_a_day_short": {ZEROS},
        "missed": {EVENT},
        "no_event": {EVENT},
        "bad": {ROWS},
    }
    assert {kind: found for kind, found in having("warning", rows).items() if found} == {
        "a_day_out": {EVENT},
        "unlabelled": {ROWS},
        "dropout": {ROWS},
    }
    assert rows.loc[("young_positive", ONES), ["table_rate", "correct_rate"]].tolist() == pytest.approx(
        [2 / 3, 1 / 2]
    )
    assert rows.loc[("weighted", ONES), "table_rate"] == 0.5
    assert (
        "label_not_0_or_1 1, bad_weight 1, missing_origin 1, event_before_origin 1"
        in rows.loc[("bad", ROWS), "message"]
    )


@pytest.mark.engines
def test_our_weights_pass_and_others_do_not(lab, customers):
    rng = np.random.default_rng(1)
    later = {
        name: customers["signed_up_at"] + pd.to_timedelta(rng.integers(0, 2500, len(customers)), "D")
        for name in ("left_at", "merged_at")
    }
    tables = {}
    for name, exits in {
        "plain": {},
        "mixed": {"dropout": "left_at", "competing": {"merged": "merged_at"}},
    }.items():
        study = lab.study(
            "spells",
            lab.table(customers.assign(**later)),
            id="id",
            origin="signed_up_at",
            event="churned_at",
            as_of="2025-12-31",
            unit="month",
            **exits,
        )
        ours = study.labels(12, keep=["exit_at", "exit_type"])
        ours = ours.assign(
            signed_up_at=ours["origin_at"], churned_at=ours["exit_at"].where(ours["exit_type"] == "event")
        )
        known = ours.assign(label=ours["ipcw_label"], w=ours["ipcw_weight"]).dropna(subset="label")
        tables |= {
            f"{name} mature": ours.assign(w=ours["label_weight"]),
            f"{name} ipcw": known,
            f"{name} wrong: ones": known.assign(w=1.0),
            f"{name} wrong: shuffled": known.assign(w=rng.permutation(known["w"].to_numpy())),
            f"{name} wrong: inverted": known.assign(w=1 / known["w"]),
            f"{name} wrong: by class": known.assign(w=1 + 2 * known["label"]),
            f"{name} wrong: filled": ours.assign(
                label=ours["ipcw_label"].fillna(0), w=ours["ipcw_weight"].clip(lower=1)
            ),
        }
    for given in ({"event": "churned_at"}, {}):
        errors = having(
            "error", audit_each(lab.warehouse, tables, horizon=12, unit="month", weight="w", **given)
        )
        assert {kind for kind, found in errors.items() if found} == {
            kind for kind in tables if "wrong" in kind
        }


@pytest.mark.engines
def test_features(warehouse, customers):
    rng = np.random.default_rng(2)
    age, wait, n = customers["age"], customers["wait"], len(customers)
    columns = {
        "risk": customers["x"],
        "noise": rng.normal(size=n),
        "id": "c" + customers["id"].astype(str),
        "tenure": age,
        "plan_version": "v" + (age // 250).astype(str),
        "orders": rng.poisson(age / 30 * rng.gamma(4, 0.25, n)),
        "tenure_to_exit": np.minimum(age, wait),
        "orders_to_exit": rng.poisson(np.minimum(age, wait) / 60),
        "days_since_login": (age - wait).clip(lower=0) + rng.exponential(15, n),
        "status": np.where(wait <= age, "cancelled", "active"),
        "refund": 50 * (wait <= 365) + rng.exponential(5, n),
    }
    tables = {
        name: customers.assign(label=customers["mature"], f=pd.Series(values).astype(str))
        for name, values in columns.items()
    }
    tables["wrong_tenure"] = tables["tenure"].assign(label=customers["snapshot"])
    rows = audit_each(warehouse, tables, horizon=365, event="churned_at", features=["f"])
    status = rows["status"].unstack()
    assert status[STAND_IN].drop(["status", "refund", "tenure_to_exit", "orders_to_exit"]).to_dict() == {
        "risk": "passed",
        "noise": "passed",
        "id": "skipped",
        "tenure": "warning",
        "plan_version": "warning",
        "orders": "warning",
        "days_since_login": "warning",
        "wrong_tenure": "error",
    }
    assert status[LEAK][status[LEAK] != "passed"].to_dict() == {
        "id": "skipped",
        "tenure_to_exit": "error",
        "orders_to_exit": "warning",
        "days_since_login": "error",
        "status": "error",
        "refund": "error",
    }
    without_event = audit_each(warehouse, tables, horizon=365, features=["f"])["status"].unstack()[LEAK]
    assert without_event[without_event == "error"].index.tolist() == [
        "days_since_login",
        "refund",
        "tenure_to_exit",
    ]


@pytest.mark.engines
def test_columns_of_any_type_only_warn_unless_they_are_features(warehouse, customers):
    table = customers.assign(
        label=customers["mature"], last_login=customers["churned_at"].fillna(AS_OF), flag=customers["x"] > 0
    )
    rows = audit_each(
        warehouse,
        {"all": table},
        horizon=365,
        event="churned_at",
        features=["flag"],
        other_columns=["last_login", "x"],
    )
    assert not rows["failed"].any()
    assert "of last_login may have been measured" in rows.loc[("all", LEAK), "message"]


@pytest.mark.engines
def test_month_end_landmarks_and_hours_follow_the_study_clock(lab, customers):
    billed = customers.assign(churned_at=customers["churned_at"] + pd.offsets.MonthEnd(0)).head(600)
    arguments = {"id": "id", "origin": "signed_up_at", "event": "churned_at", "as_of": "2025-12-31"}
    monthly = lab.study("spells", lab.table(billed), unit="month", **arguments)
    landmarks = lab.study("landmarks", monthly.relation, every="1 month", start="2022-12-31")
    hourly = lab.study(
        "spells",
        lab.table(customers.assign(signed_up_at=customers["signed_up_at"] + pd.Timedelta("5h"))),
        unit="hour",
        **arguments,
    )
    for study, unit, horizon in [(landmarks, "month", 1), (hourly, "hour", 2000)]:
        rows = audit(
            lab.warehouse,
            lab.table(study.sql("labels", horizon=horizon, keep=["exit_at", "exit_type", "as_of"])),
            label="label",
            origin="origin_at",
            as_of="as_of",
            event="case when exit_type = 'event' then exit_at end",
            horizon=horizon,
            unit=unit,
            subject="subject_id",
        )
        assert rows.set_index("signature").loc[[ZEROS, ONES, EVENT, ROWS], "status"].eq("passed").all()


@pytest.mark.parametrize(
    ("name", "horizon"),
    [("jasa", 365), ("cdnow", 365), ("cdnow", 490), ("online_retail", 180), ("online_retail", 90)],
)
def test_reference_sets(lab, name, horizon):
    data = reference.data(name)
    if name == "jasa":
        data = data.assign(
            origin_date=data["accept_date"],
            event_date=data["followup_date"].where(data["status"] == 1),
            left_on=data["followup_date"].where(data["status"] == 0),
            observation_end="1974-04-01",
        )
    as_of = data["observation_end"][0]
    study = lab.study(
        "spells",
        lab.table(data),
        id="subject_id",
        origin="origin_date",
        event="event_date",
        dropout="left_on" if name == "jasa" else None,
        as_of=as_of,
        keep=["event_date", "status"],
    )
    ours = study.labels(horizon, keep=["event_date", "status"])
    tables = {
        "snapshot": ours.assign(label=ours["status"], w=1.0),
        "label": ours.assign(w=1.0),
        "weighted": ours.assign(w=ours["label_weight"]),
        "ipcw": ours.assign(label=ours["ipcw_label"], w=ours["ipcw_weight"]),
    }
    rows = audit_each(
        lab.warehouse,
        tables,
        origin="origin_at",
        as_of=as_of,
        horizon=horizon,
        event="event_date",
        weight="w",
    )
    assert [kind for kind, found in having("error", rows).items() if found] == ["snapshot"]


@pytest.mark.engines
def test_an_empty_table_warns(lab, customers):
    empty = lab.table(f"select * from {lab.table(customers)} where false")
    rows = audit(
        lab.warehouse, empty, label="snapshot", origin="signed_up_at", as_of="2025-12-31", features=["x"]
    )
    assert rows.loc[rows["status"] != "skipped", ["signature", "status"]].to_numpy().tolist() == [
        [ROWS, "warning"]
    ]


@pytest.mark.engines
def test_rates_by_observation_time(warehouse):
    table = small((1, None, 0, 1), (2, None, 1, 3), (8, None, 1, 1), (9, None, 1, 1), (9, None, None, 1))
    rates = label_rates(
        warehouse, table, label="label", origin="signed_up_at", as_of="2025-12-31", weight="w", bins=2
    )
    assert rates.to_numpy().tolist() == [[1, 1, 2, 2, 1, 0.75], [2, 8, 9, 2, 2, 1]]


def test_a_missing_argument_is_named(warehouse):
    with pytest.raises(AtriskError, match="label_audit: `as_of` is missing"):
        audit(warehouse, "anything", label="label", origin="origin")
