"""dbt 2 compiles the package as dbt 1 does. `make test-dbt-2` installs it, and names it in ATRISK_DBT_2."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import calls, servers
from support.projects import project_with

DBT_2 = os.environ.get("ATRISK_DBT_2")
pytestmark = pytest.mark.skipif(not DBT_2, reason="run `make test-dbt-2`")

FURTHER = {
    "zoned": f"spells({calls.PEOPLE}, 'id', 'joined', 'churned', '2024-12-31', 'hour', "
    f"{{\"it's\": 'joined'}},"
    " timezone='America/New_York', ends='churned', count='id', keep=['risk * 2 AS \"Twice\"'])",
    "fractions": f"intake({calls.STUDY}, 1.5, 'churn', group_by=['plan'])",
    "small": f"kaplan_meier({calls.STUDY}, times=[0.25, 2.0, 1], given_survival_to=0.125, value='risk')",
    "shorthand": f"features_as_of({calls.STUDY}, [atrisk.event_features({calls.PEOPLE}, 'own', 'id', "
    f"'joined',"
    " ['1 month'], max=['risk'], lag='2 days', previous=true, per={'plan': ['pro']}, "
    "days_until=['churned'])])",
}
TESTS = """
models:
  - name: churn
    data_tests:
      - atrisk.study_checks:
          name: generic_checks
          arguments: {horizon: 12, features: features, sources: [own], columns: [own_count_all]}
  - name: labels
    data_tests:
      - atrisk.label_audit:
          name: generic_audit
          arguments: {label: label, origin: origin_at, as_of: "2024-12-31", horizon: 12, unit: month}
      - atrisk.as_of_is_covered:
          name: generic_feed
          arguments: {source: "ref('customers')", at: joined, gap: 7 days}
"""


FILES = (
    calls.FILES
    | {f"models/{name}.sql": f"{{{{ atrisk.{call} }}}}" for name, call in FURTHER.items()}
    | {"models/tests.yml": TESTS, "models/fleeting.sql": calls.FILES["models/churn.sql"]}
)


def compile_with(program, directory, *options):
    command = [program, "compile", "--no-send-anonymous-usage-stats", "--no-version-check", *options]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


def test_every_macro_and_generic_test_gives_the_same_sql(new_project):
    directory, compiled = new_project(FILES), []
    for target, (program, *options) in enumerate(
        [[Path(sys.executable).with_name("dbt")], [DBT_2, "--static-analysis", "off"]]
    ):
        outcome = compile_with(program, directory, "--target-path", f"target_{target}", *options)
        assert outcome.returncode == 0, outcome.stdout + outcome.stderr
        found = [
            path for path in (directory / f"target_{target}" / "compiled").rglob("*.sql") if path.is_file()
        ]
        compiled.append({path.stem: path.read_text().split() for path in found})
    assert {*calls.CALLS, *FURTHER, "generic_checks", "generic_audit", "generic_feed"} <= set(compiled[0])
    for name, words in compiled[0].items():
        assert compiled[1][name] == words, name


def test_its_parser_takes_our_snowflake_sql_and_not_postgress(tmp_path):
    with servers.snowflake() as profile:
        files = FILES | {"models/foreign.sql": "select 1 as x where (1 = 1) is not true"}
        directory = project_with(files, tmp_path, profile | {"warehouse": "small"})
        outcome = compile_with(DBT_2, directory, "--static-analysis", "baseline")
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert re.findall(r"--> (\S+?):", outcome.stdout + outcome.stderr) == ["models/foreign.sql"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("kaplan_meier('study', times=[])", "`times` cannot be"),
        ("labels('study', 1e16)", "`horizon` cannot be"),
        ("landmarks('study', '1 month', '2024-02-30')", "`start` cannot be"),
        ("spells('people', 'id', 'joined', 'left', '2024-12-31', timezone='Mars/Olympus')", "Mars/Olympus"),
    ],
)
def test_bad_arguments_are_refused(new_project, call, message):
    outcome = compile_with(
        DBT_2, new_project({"models/bad.sql": f"{{{{ atrisk.{call} }}}}"}), "--static-analysis", "off"
    )
    assert outcome.returncode and message in outcome.stdout + outcome.stderr
