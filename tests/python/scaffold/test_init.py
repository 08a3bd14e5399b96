"""The command, from a file to built tables."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import atrisk
from atrisk.cli.main import run

HOSTILE = """=cmd|' {{ 1/0 }} <script>"""
# Two joined 20 months before the export and two 3 months before; one of each left in month 2.
EXPORT = f"""Kunden, Stand Dezember

Customer ID;Start;End;{HOSTILE}
007;30.04.2024;15.06.2024;{HOSTILE}
7;30.04.2024;;Zürich

8;30.09.2025;15.11.2025;Zürich
9;30.09.2025;;{HOSTILE}
"""
OPTIONS = ["--id", "customer_id", "--origin", "start", "--event", "end", "--as-of", "2025-12-31"]
OPTIONS += ["--horizon", "12", "--unit", "month"]


def save(directory, text=EXPORT, name="customers.csv"):
    (directory / name).write_bytes(text.encode("cp1252"))
    return str(directory / name)


def files_in(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    home = tmp_path_factory.mktemp("init")
    file, directory = save(home, name="customers {{ '.csv"), home / "it's <new>"
    assert run(["init", file, *OPTIONS, "--feature", HOSTILE, "--dir", str(directory)]) == 0
    return directory


def test_the_project_is_built_and_text_stays_text(project):
    with atrisk.connect(project) as warehouse:
        assert warehouse.studies() == ["customers_study"]
        study = warehouse.study("customers_study", "customers_study_features")
        assert study.declared_horizon == 12
        features = study.features().set_index("spell_id")[study.feature_columns].squeeze()
        assert features.to_dict() == {"007": HOSTILE, "7": "Zürich", "8": "Zürich", "9": HOSTILE}


def test_plain_dbt_builds_a_moved_project_from_any_folder(project, tmp_path):
    moved = shutil.copytree(project, tmp_path / "moved", ignore=shutil.ignore_patterns("*.duckdb"))
    dbt = [
        Path(sys.executable).with_name("dbt"),
        "build",
        "--project-dir",
        "moved",
        "--profiles-dir",
        "moved",
    ]
    built = subprocess.run(dbt, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stdout
    assert list(tmp_path.iterdir()) == [moved]
    with duckdb.connect(moved / "warehouse.duckdb") as database:
        labels = dict(database.sql("select spell_id, label from customers_study_labels").fetchall())
    assert labels == {"007": 1, "7": 0, "8": None, "9": None}


def test_a_second_run_changes_nothing(project, tmp_path, capsys):
    before = files_in(project)
    assert run(["init", save(tmp_path), *OPTIONS, "--dir", str(project)]) == 2
    assert "--name" in capsys.readouterr().err
    assert files_in(project) == before


def test_an_ambiguous_file_writes_nothing(tmp_path, capsys):
    file = save(tmp_path, "customer_id,start,end\na,03/04/2024,")
    assert run(["init", file, *OPTIONS, "--dir", str(tmp_path / "new")]) == 2
    error = capsys.readouterr().err
    assert "'start'" in error and "--date-order" in error and "Traceback" not in error
    assert not (tmp_path / "new").exists()


def test_a_model_of_the_same_name_in_another_folder_is_in_the_way(new_project, tmp_path, capsys):
    directory = new_project({"models/marts/churn_labels.sql": "select 1 as one"})
    assert run(["init", save(tmp_path), *OPTIONS, "--name", "churn", "--dir", str(directory)]) == 2
    assert "churn_labels.sql is in the way" in capsys.readouterr().err


@pytest.mark.engines
def test_an_existing_project_gains_models_and_a_failed_check_is_exit_1(new_project, tmp_path, capsys):
    directory = new_project({"models/own.sql": "select 1 as one", "packages.yml": "packages: []"})
    shutil.rmtree(directory / "dbt_packages")
    before = files_in(directory)
    file = save(tmp_path, EXPORT + "twin;30.09.2025;;\n" * 2)

    assert run(["init", file, *OPTIONS, "--dir", str(directory), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    counts = {row["outcome"]: row["n"] for row in result["outcomes"]}
    assert counts == {"event": 2, "administrative": 2, "excluded: duplicate_id": 2}
    assert "%" not in result["answer"]
    assert "duplicate_id" in result["failures"][0]
    assert "local: vendor/atrisk" in result["notes"][-1]
    assert before.items() <= files_in(directory).items()


@pytest.mark.emulators
def test_a_column_that_only_snowflake_reserves_is_quoted(new_project, profile, tmp_path):
    if profile["type"] != "snowflake":
        pytest.skip("for Snowflake")
    directory = new_project({})
    assert run(["init", save(tmp_path), *OPTIONS, "--name", "quoted", "--dir", str(directory)]) == 0
    models = directory / "models" / "quoted"
    assert '"START",' in (models / "stg_quoted.sql").read_text()
    assert r'origin="\"START\""' in (models / "quoted.sql").read_text()


@pytest.mark.parametrize("stage", ["atrisk._scaffold.write.pq.write_table", "atrisk._scaffold.build._answer"])
def test_an_interrupted_run_is_not_in_its_own_way(tmp_path, monkeypatch, stage):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    arguments = ["init", save(tmp_path), *OPTIONS, "--dir", str(tmp_path / "new")]
    with monkeypatch.context() as patch:
        patch.setattr(stage, interrupt)
        assert run(arguments) == 2
    assert run(arguments) == 0
    assert not list((tmp_path / "new").glob(".atrisk*"))
