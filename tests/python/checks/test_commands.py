"""`atrisk audit`, `atrisk check` and the generic tests, on one project."""

import json
from pathlib import Path

import pytest
import yaml

import atrisk
from atrisk.cli.main import run

AUDIT = {"origin": "signed_up_at", "as_of": "2025-12-31", "horizon": 365, "event": "churned_at"}
OPTIONS = ["--origin", "signed_up_at", "--as-of", "2025-12-31", "--horizon", "365", "--event", "churned_at"]
SPELLS = """{{ config(materialized='table', meta={'atrisk': {'horizon': 90}}) }}
{{ atrisk.spells(ref('customers'), 'id', 'signed_up_at', 'churned_at', as_of='%s', keep=['x']) }}"""
FEATURES = """{{ config(materialized='table') }}
{% set signups = atrisk.event_features(ref('customers'), name='signups', id='id', at='signed_up_at') %}
{{ atrisk.features_as_of(ref('churn'), sources=[signups], keep=['x']) }}"""


def declared(model, kind, name, **arguments):
    return {"name": model, "data_tests": [{f"atrisk.{kind}": {"name": name, "arguments": arguments}}]}


@pytest.fixture(scope="module")
def project(new_project, customers):
    properties = {
        "sources": [{"name": "raw", "schema": "{{ target.schema }}", "tables": [{"name": "raw_customers"}]}],
        "models": [
            declared("customers", "label_audit", "wrong_label", label="snapshot", **AUDIT),
            declared("training", "label_audit", "stand_in", label="mature", features=["age"], **AUDIT),
            declared("churn", "study_checks", "sound_study", horizon=365, features="ref('churn_features')"),
            declared(
                "stalled",
                "as_of_is_covered",
                "stalled_feed",
                source="ref('customers')",
                at="signed_up_at",
                gap="7 days",
            ),
        ],
    }
    directory = new_project(
        {
            "models/customers.sql": "select * from {{ source('raw', 'raw_customers') }}",
            "models/training.sql": "select * from {{ ref('customers') }}",
            "models/churn.sql": SPELLS % "2025-12-31",
            "models/stalled.sql": SPELLS % "2026-06-30",
            "models/churn_features.sql": FEATURES,
            "models/properties.yml": yaml.safe_dump(properties),
        }
    )
    with atrisk.connect(directory) as warehouse:
        warehouse.write("raw_customers", customers)
        warehouse.dbt("run")
    return directory


def command(capsys, *arguments):
    code = run([*map(str, arguments), "--json"])
    output = capsys.readouterr()
    return code, json.loads(output.out) if output.out else output.err


@pytest.mark.engines
def test_dbt_and_great_expectations_agree(project, capsys):
    with atrisk.connect(project) as warehouse, pytest.raises(atrisk.errors.AtriskError):
        warehouse.dbt("test")
    results = json.loads((project / "target/atrisk/run_results.json").read_text())["results"]
    assert {result["unique_id"].split(".")[2]: result["status"] for result in results} == {
        "wrong_label": "fail",
        "stand_in": "warn",
        "sound_study": "pass",
        "stalled_feed": "fail",
    }

    code, document = command(capsys, "check", "--project-dir", project)
    assert (code, document["failed"]) == (1, True)
    statuses = {(row["checked"], row["signature"]): row["status"] for row in document["rows"]}
    assert {name for (name, _), status in statuses.items() if status == "error"} == {
        "customers label_audit",
        "stalled",
        "stalled as_of_is_covered",
    }
    assert statuses["training label_audit", "feature_stands_in_for_time"] == "warning"
    assert statuses["churn", "feature_not_before_event"] == statuses["stalled", "large_weights"] == "passed"
    assert Path(document["data_docs"]).is_file()


def test_warnings_exit_0_and_a_fault_in_the_call_exits_2(project, capsys):
    assert run(["check", "training", "churn", "--no-docs", "--project-dir", str(project)]) == 0
    assert "WARN  feature_stands_in_for_time" in capsys.readouterr().out
    code, error = command(
        capsys, "audit", "customers", "--label", "absent", *OPTIONS, "--project-dir", project
    )
    assert code == 2
    assert "absent" in error


def test_the_model_that_an_audit_prints_builds_the_right_label(project, customers, capsys):
    code, document = command(
        capsys, "audit", "customers", "--label", "snapshot", *OPTIONS, "--project-dir", project
    )
    assert code == 1
    (project / "models" / "pasted.sql").write_text(document["model"])
    with atrisk.connect(project) as warehouse:
        labels = warehouse.query(warehouse.model_sql("pasted")).sort_values("spell_id")
    (project / "models" / "pasted.sql").unlink()
    assert labels["label"].fillna(-1).tolist() == customers["mature"].fillna(-1).tolist()


def test_a_file_needs_no_project(customers, tmp_path, capsys):
    customers.rename(columns={"mature": "Churned in a year"}).to_csv(tmp_path / "export.csv", index=False)
    assert run(["audit", str(tmp_path / "export.csv"), "--label", "Churned in a year", *OPTIONS]) == 0
    output = capsys.readouterr().out
    assert f"the correct label {customers['mature'].mean():.1%}" in " ".join(output.split())
    assert output.rstrip().endswith('{{ atrisk.labels("spells", horizon=365) }}')
    assert command(capsys, "audit", tmp_path / "absent.csv", "--label", "label", *OPTIONS)[0] == 2
