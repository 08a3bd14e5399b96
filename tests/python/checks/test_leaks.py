"""Leaks that only a column's values show, findings that name a remedy, and accepting a finding."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from dbt.cli.main import dbtRunner

import atrisk
from atrisk import AtriskError
from atrisk._study import Study
from atrisk.checks import UnsafeTraining
from atrisk.cli.main import run

pytestmark = pytest.mark.engines

AS_OF = pd.Timestamp("2025-12-31")


@pytest.fixture(scope="module")
def rows():
    rng, n = np.random.default_rng(0), 4000
    age, x, price = rng.integers(1, 900, n), rng.normal(size=n), rng.choice([20, 25, 30], n)
    wait = np.ceil(rng.exponential(900 * np.exp(-x / 2)))
    origin = AS_OF - pd.to_timedelta(age, "D")
    return pd.DataFrame(
        {
            "id": range(n),
            "origin": origin,
            "event": (origin + pd.to_timedelta(wait, "D")).where(wait <= age),
            "stay": np.minimum(wait, age),
            "age": age,
            "x": x,
            "total": price * np.minimum(wait, age) / 30,
            "revenue": price * np.where(age < 300, 1.5, 1),
            "cancelling": (wait <= age + 30),
        }
    )


def dated(lab, rows, **options):
    return lab.study("spells", lab.table(rows), "id", "origin", "event", "2025-12-31", **options)


def findings(study, topic, **options):
    return study.warehouse.macro("study_checks", study.relation, only=[topic], **options).set_index(
        "signature"
    )


@pytest.mark.parametrize("followup", [None, "age"])
def test_a_lifetime_total_stops_a_fit_on_durations(lab, rows, followup):
    def study(keep):
        table = lab.table(rows)
        return lab.study(
            "spells_from_durations", table, "id", "stay", "event is not null", followup=followup, keep=keep
        )

    with pytest.raises(UnsafeTraining, match="The values of total all but give the outcome away"):
        study(["x", "total"]).fit(horizon=180)
    assert (
        "total"
        in study(["x", "total"]).check(180).set_index("signature")["message"]["feature_measured_after_event"]
    )
    assert study(["x"]).fit(horizon=180).card.notes == []


def test_a_flag_that_is_updated_in_place_is_named(lab, rows):
    monthly = lab.study("landmarks", dated(lab, rows, keep=["x"]).relation, "1 month", "2024-12-31")
    source = lab.warehouse.host.render(
        "event_features", lab.table(rows), "plan", "id", "origin", last=["cancelling"]
    )
    study = Study(
        lab.warehouse,
        "study",
        monthly.relation,
        "f",
        lab.build("features_as_of", monthly.relation, [source], ["x"]),
    )
    finding = study.check(90).set_index("signature").loc["feature_updated_in_place"]
    assert finding["status"] == "warning"
    assert "The values of plan_last_cancelling may" in finding["message"]


def test_a_price_rise_is_called_no_leak(lab, rows):
    spells = dated(lab, rows, same_day="exclude")
    source = lab.warehouse.host.render(
        "event_features", lab.table(rows), "bills", "id", "origin", sum=["revenue"]
    )
    study = Study(
        lab.warehouse, "study", spells.relation, "f", lab.build("features_as_of", spells.relation, [source])
    )
    found = study.check(90).set_index("signature").query("status in ('warning', 'error')")
    assert found.index.tolist() == ["feature_stands_in_for_time"]
    assert "no leak" in found["message"].item() and "features_as_of" not in found["message"].item()


def test_a_finding_is_accepted_for_one_column_and_stays_listed(lab, rows):
    study, reason = dated(lab, rows, keep=["revenue", "age"]), "It's [known] {}"
    accept = {"feature_stands_in_for_time": {"Revenue": reason}}
    for columns, status in [(["revenue"], "accepted"), (["revenue", "age"], "warning")]:
        finding = findings(study, "columns", columns=columns, accept=accept).iloc[0]
        assert finding["status"] == status and f"Accepted: revenue ({reason})" in finding["message"]
    assert "read from age (" in finding["message"]
    thin = findings(study, "follow_up", horizon=898, accept={"thin_risk_set": reason}).iloc[0]
    assert thin["status"] == "accepted" and thin["message"].endswith(reason)
    for bad in [
        {"stale_outcomes": "no"},
        {"thin_risk_set": ""},
        {"feature_stands_in_for_time": "all"},
        ["x"],
    ]:
        with pytest.raises(AtriskError, match="accept"):
            findings(study, "rows", accept=bad)


def test_dbt_takes_acceptances_from_meta_and_says_how_to_see_a_finding(
    new_project, rows, capsys, monkeypatch
):
    study = """{{ config(materialized='table', meta={'atrisk': {'horizon': 90}}) }}
        {{ atrisk.spells(target.schema ~ '.people', 'id', 'origin', 'event', '2025-12-31',
                         keep=['revenue']) }}"""
    accept = {"atrisk_accept": {"feature_stands_in_for_time": {"revenue": "Prices rose in March."}}}
    models = [
        {
            "name": name,
            "config": {"meta": meta},
            "data_tests": [{"atrisk.study_checks": {"name": f"{name}_test"}}],
        }
        for name, meta in {"known": accept, "unknown": {}}.items()
    ]
    files = {
        "models/known.sql": study,
        "models/unknown.sql": study,
        "models/tests.yml": yaml.safe_dump({"models": models}),
    }
    monkeypatch.chdir(new_project(files))
    with atrisk.connect() as warehouse:
        warehouse.write("people", rows)
        results = {result.node.name: result for result in warehouse.dbt("build")}
        assert "Prices rose" in " ".join(warehouse.study("known").check()["message"])
    assert (results["known_test"].status, results["unknown_test"].status) == ("pass", "warn")
    command = results["unknown_test"].message.split("run: dbt ")[1].removesuffix(" */").split()
    assert dbtRunner().invoke(command).success
    assert "Observation time can be read from revenue" in capsys.readouterr().out


def test_landmarks_count_each_overdue_event_once(lab, rows):
    study = dated(lab, rows.assign(event=rows["event"].where(rows["event"] < "2025-11-15")))
    monthly = lab.study("landmarks", study.relation, "1 month", "2023-06-30")
    due = [
        findings(each, "outcome_feed")["message"].item().split("about ")[1].split()[0]
        for each in (study, monthly)
    ]
    assert list(map(float, due)) == pytest.approx([(rows["event"] >= "2025-11-15").sum()] * 2, rel=0.25)


def test_an_entry_at_the_first_month_end_is_named(lab, rows):
    study = dated(lab, rows.assign(seen=rows["origin"] + pd.offsets.MonthEnd(0)), entry="seen")
    finding = findings(study, "rows").loc["late_entry"]
    assert finding["status"] == "warning" and finding["statistic"] > 0.95
    assert "leave `entry` out" in finding["message"]


def test_a_placeholder_date_gives_no_rate(lab, rows, tmp_path, capsys):
    marked = rows.assign(event=rows["event"].fillna(pd.Timestamp("1900-01-01")))
    with pytest.raises(UnsafeTraining, match="end on 1900-01-01"):
        dated(lab, marked, keep=["x"]).fit(horizon=90)
    if lab.warehouse.engine != "duckdb":
        return
    marked[:200].to_csv(tmp_path / "people.csv")
    options = [
        "--id",
        "id",
        "--origin",
        "origin",
        "--event",
        "event",
        "--as-of",
        "2025-12-31",
        "--horizon",
        "90",
    ]
    assert (
        run(["init", str(tmp_path / "people.csv"), *options, "--dir", str(tmp_path / "new"), "--json"]) == 1
    )
    built = json.loads(capsys.readouterr().out)
    assert "%" not in built["answer"] and "1900-01-01" in built["failures"][0]
    assert run(["report", "--project-dir", str(tmp_path / "new")]) == 1
    assert not (tmp_path / "new" / "reports").exists()


def test_the_audit_claims_only_what_it_can_see(lab, rows):
    closed = rows[rows["event"].notna() & (rows["age"] >= 90)]
    table = lab.table(closed.assign(label=closed["stay"] <= 90))
    audit = lab.warehouse.macro("label_audit", table, "label", "origin", "2025-12-31", 90, event="event")
    messages = audit.set_index("signature")["message"]
    assert "on the table's mature rows" in messages["label_disagrees_with_event"]
    assert "rows are missing" in messages["drift_between_cohorts"]
