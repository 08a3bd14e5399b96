"""A separate dbt project that installs the package, run with dbt alone."""

import shutil
import subprocess

import pytest
import yaml
from dbt.cli.main import dbtRunner

import atrisk
from atrisk.warehouse import package_dir
from support import calls
from support.calls import CALLS
from support.lab import assert_close

pytestmark = pytest.mark.consumer

FILES = calls.FILES | {
    # These names are also those of CTEs inside the macro.
    "models/from_a_cte.sql": """
        with usable as (select * from {{ ref('churn') }}), curve as (select * from usable)
        {{ atrisk.kaplan_meier('curve', times=[12]) }}""",
    "models/unit_tests.yml": """
unit_tests:
  - name: months_are_calendar_months
    model: churn
    given:
      - input: ref('customers')
        rows: [{id: 1, joined: 2024-10-31, churned: 2024-11-30}]
    expect:
      rows: [{spell_id: 1, duration: 1, followup: 2}]
""",
}


def dbt(*arguments):
    """Any warning fails, a deprecation too."""
    outcome = dbtRunner().invoke([*arguments, "--warn-error", "--log-level", "error"])
    assert outcome.success, outcome.exception
    return outcome.result


@pytest.fixture
def consumer(new_project, monkeypatch):
    def install(files, package):
        directory = new_project(files | {"packages.yml": yaml.safe_dump({"packages": [package]})})
        shutil.rmtree(directory / "dbt_packages")
        monkeypatch.chdir(directory)
        dbt("deps")
        return directory

    return install


def test_by_local_path_every_macro_works_as_a_view(consumer):
    directory = consumer(FILES, {"local": str(package_dir())})
    manifest = dbt("parse")
    assert {node.package_name for node in [*manifest.nodes.values(), *manifest.sources.values()]} == {
        "scratch"
    }
    dbt("compile", "--exclude", "test_type:unit")
    dbt("seed")
    dbt("build", "--empty", "--exclude-resource-type", "seed")
    dbt("run")
    with atrisk.connect(directory) as warehouse:
        assert all(len(warehouse.query(f"select * from {warehouse.relation(name)}")) for name in CALLS)
        assert_close(warehouse.query("select label from labels order by spell_id"), [1, 0, None, None])
        assert_close(warehouse.query("select survival from from_a_cte"), 0.5)
        assert_close(warehouse.study("fleeting").kaplan_meier(times=[12]).survival, 0.5)
        for _ in range(2):
            warehouse.dbt("run", "--select", "monthly")
        assert set(warehouse.studies()) == {
            "activity",
            "covered",
            "observed",
            "pieces",
            "churn",
            "durations",
            "earlier",
            "events",
            "fleeting",
            "monthly",
        }
        with pytest.raises(atrisk.AtriskError, match=r"no model named 'chrun'\. Did you mean churn"):
            warehouse.study("chrun")
        with pytest.raises(atrisk.AtriskError, match="'labels' is not a study"):
            warehouse.study("labels")


def test_by_git_url(consumer, tmp_path):
    for name in ["macros", "models", "seeds", "analyses", "tests/dbt"]:
        shutil.copytree(package_dir() / name, tmp_path / name)
    shutil.copy(package_dir() / "dbt_project.yml", tmp_path)
    for command in ["init -q -b main", "add .", "commit -q -m package", "tag v1"]:
        git = ["git", "-c", "user.name=atrisk", "-c", "user.email=atrisk@example.com", *command.split()]
        subprocess.run(git, cwd=tmp_path, check=True)
    files = {name: FILES[name] for name in ["seeds/customers.csv", "models/churn.sql", "models/labels.sql"]}
    consumer(files, {"git": tmp_path.as_uri(), "revision": "v1"})
    assert {result.node.name for result in dbt("build")} == {"customers", "churn", "labels"}


def test_a_missing_argument_stops_dbt_compile_and_versions_are_compared(new_project):
    directory = new_project({"models/churn.sql": "{{ atrisk.spells('people', 'id', 'joined', 'churned') }}"})
    project_file = directory / "dbt_packages" / "atrisk" / "dbt_project.yml"
    project_file.write_text(project_file.read_text().replace(atrisk.__version__, "0.0.1"))
    with pytest.warns(atrisk.AtriskWarning, match=r"version 0\.0\.1"):
        warehouse = atrisk.connect(directory)
    with pytest.raises(atrisk.AtriskError, match=r"atrisk\.spells: `as_of` is missing"):
        warehouse.dbt("compile")
