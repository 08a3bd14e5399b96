"""The project as dbt sees it: schemas, aliases, versions, meta, profiles and flags."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

import atrisk
from atrisk import AtriskError
from atrisk.warehouse.engine import Engine, Profile
from support import business
from support.business import TABLE, command

CHURN = """{{ config(materialized='table', alias='lifetimes_%d', meta={'atrisk': {'horizon': 3}}) }}
    {{ atrisk.spells(ref('customers'), 'customer_id', 'signed_up_on', 'churned_on', '2025-06-30',
                     unit='month', keep=['seats', 'plan']) }}"""
MODELS = business.BASE | {
    "churn_v1": CHURN % 1,
    "churn_v2": CHURN % 2,
    "old_inputs": TABLE + "{{ atrisk.features_as_of(ref('churn', v=1), keep=['plan']) }}",
    "few": TABLE + "{{ atrisk.features_as_of(ref('churn'), keep=['plan']) }}",
    "many": TABLE + "{{ atrisk.features_as_of(ref('churn'), keep=['plan', 'seats']) }}",
    # A wrapper that leaks, and a model on top that drops the column that shows it.
    "leaky": TABLE
    + """select spell_id, usage_count_30d, _usage_last_seen_at + interval '1 year' as _usage_last_seen_at
        from ({{ usage_of(ref('monthly')) }}) as features""",
    "tidied": "select spell_id, usage_count_30d from {{ ref('leaky') }}",
}
CHURN_PROPERTIES = {
    "name": "churn",
    "config": {"meta": {"atrisk": {"horizon": 99, "event_name": "{{ 'chu' ~ 'rn' }}"}}},
    "versions": [{"v": 1}, {"v": 2, "config": {"meta": {"atrisk": {"features": "many"}}}}],
    "data_tests": [{"atrisk.study_checks": {"arguments": {"only": ["rows"]}}}],
}


@pytest.fixture(scope="module")
def project(new_project):
    directory = business.configure(
        new_project(business.files(MODELS, properties={"models": [CHURN_PROPERTIES]})),
        models={"scratch": {"+schema": "marts", "+meta": {"atrisk": {"origin_name": "signup"}}}},
        flags={"send_anonymous_usage_stats": False, "warn_error_options": {"error": "all"}},
    )
    with atrisk.connect(directory) as warehouse:
        business.load(warehouse)
        warehouse.dbt("run")
    return directory


@pytest.mark.engines
def test_a_versioned_study_in_a_custom_schema(project, capsys):
    assert command(project, capsys, "check", "churn", "churn.v1", "--no-docs")[0] == 0
    for name, features in {"churn": "many", "churn.v1": "old_inputs"}.items():
        code, fitted, error = command(project, capsys, "fit", name, "--no-backtest")
        assert code == 0, error
        assert fitted["card"]["feature_model"] == features
        assert fitted["card"]["sentence"] == "The label is 1 if churn happens within 3 months of signup."
        code, run, error = command(project, capsys, "score", name)
        assert (code, run["feature_model"]) == (0, features), error
        with atrisk.connect(project) as warehouse:
            schema = warehouse.project.profile.settings["schema"]
            assert (
                len(warehouse.query(f"select risk from {schema}_marts.{run['table']}").dropna())
                == run["n_scored"]
            )
            assert not warehouse.exists(f"{schema}.{run['table']}")
            assert warehouse.study(name).monitor()["n_scored"].item() >= run["n_scored"] > 0


@pytest.mark.engines
def test_a_leak_inside_a_wrapper_is_found(project, capsys):
    code, checked, _ = command(project, capsys, "check", "monthly", "--no-docs")
    assert code == 1
    assert "feature_after_reference" in [row["signature"] for row in checked["rows"] if row["failed"]]
    for options in [[], ["--features", "tidied"]]:
        code, _, error = command(project, capsys, "fit", "monthly", *options)
        assert code == 1 and "usage" in error
    assert not (project / "saved_models" / "monthly.skops").exists()


def test_what_is_ambiguous_is_refused_once_it_matters(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    properties = copy / "models" / "properties.yml"
    properties.write_text(properties.read_text().replace("features: many", "unused: many"))
    with atrisk.connect(copy) as warehouse:
        assert warehouse.studies() == ["churn", "churn.v1", "monthly"]
        study = warehouse.study("churn")
        assert len(study.kaplan_meier("plan", times=[1])) == 2
        for needs_features in (study.fit, study.check, study.features):
            with pytest.raises(AtriskError, match="several feature models: few, many"):
                needs_features()
        assert warehouse.study("churn", features="churn").feature_columns == ["seats", "plan"]


@pytest.mark.slow
def test_profiles_are_found_in_dbts_order(new_project, tmp_path, monkeypatch):
    directory = new_project({})
    profiles = (directory / "profiles.yml").read_text()
    for name in ("named", "current", "given"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "profiles.yml").write_text(profiles.replace("warehouse.duckdb", f"{name}.duckdb"))

    def opened(**options):
        before = Path.cwd()
        with atrisk.connect(directory, **options) as warehouse:
            monkeypatch.setattr("os.chdir", None)
            found = warehouse.query("select current_database()").iloc[0, 0]
        monkeypatch.setattr("os.chdir", chdir)
        assert Path.cwd() == before
        return found

    chdir = os.chdir
    assert opened() == "warehouse"
    monkeypatch.chdir(tmp_path / "current")
    assert opened() == "current"
    monkeypatch.setenv("DBT_PROFILES_DIR", str(tmp_path / "named"))
    assert opened() == "named"
    assert opened(profiles_dir=tmp_path / "given") == "given"


@pytest.mark.slow
def test_a_locked_duckdb_configuration(new_project, capsys):
    directory = new_project(business.files(business.BASE | {"from_file": "select * from 'rows.csv'"}))
    (directory / "rows.csv").write_text("a\n1\n")
    profiles = yaml.safe_load((directory / "profiles.yml").read_text())
    output = profiles["scratch"]["outputs"]["default"]
    output["config_options"]["lock_configuration"], output["settings"] = True, {}
    (directory / "profiles.yml").write_text(json.dumps(profiles))
    with atrisk.connect(directory) as warehouse:
        business.load(warehouse)
        warehouse.dbt("run", "--vars", "{as_of: 2025-07-15}")
        assert warehouse.query("select a from from_file")["a"].item() == 1
    assert command(directory, capsys, "fit", "--no-backtest")[0] == 0
    code, run, error = command(directory, capsys, "score", "--vars", "{as_of: 2025-07-15}")
    assert (code, run["scored_on"]) == (0, "2025-07-15"), error


@pytest.mark.engines
def test_a_postgres_role_that_owns_its_schema_and_cannot_create_one(profile, new_project, warehouse, capsys):
    if profile["type"] != "postgres":
        pytest.skip("only Postgres has roles")
    directory = new_project(business.files(business.BASE))
    profiles = yaml.safe_load((directory / "profiles.yml").read_text())
    output = profiles["scratch"]["outputs"]["default"]
    warehouse.execute(f"create role modest login; create schema {output['schema']} authorization modest")
    output["user"] = "modest"
    (directory / "profiles.yml").write_text(json.dumps(profiles))
    with atrisk.connect(directory) as own:
        business.load(own)
        own.dbt("run")
    assert command(directory, capsys, "fit", "--estimator", "linear")[0] == 0
    assert command(directory, capsys, "score")[1]["n_scored"] > 0


def test_an_engine_registers_itself(monkeypatch):
    monkeypatch.setattr(Engine, "_registered", {})
    with pytest.raises(AtriskError, match="no engine for fourth"):
        Engine.connect(Profile("fourth", {}, object))

    class Fourth(Engine, adapter="fourth"):
        execute = fetch = stream = stage = stage_query = close = None

        def __init__(self, profile):
            self.profile = profile

    assert isinstance(Engine.connect(Profile("fourth", {}, object)), Fourth)
