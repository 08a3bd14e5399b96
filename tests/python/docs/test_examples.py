"""The manual's examples run, in one small project. tests/python/features runs the recipes."""

import contextlib
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import atrisk
from atrisk.cli.main import run

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs" / "tutorial.md"})]

GIVEN_MODELS = {
    "customers": "select * from 'customers.parquet'",
    "orders": "select * from 'orders.parquet'",
    "bills": "select customer_id, signed_up_at as starts_on, "
    "churned_at as ends_on from {{ ref('customers') }}",
    "loan_months": """select customer_id as loan_id, last_day(signed_up_at) as month_end,
        signed_up_at as funded_on, 5 * seats as days_past_due from {{ ref('customers') }}""",
    "plans_snapshot": """select customer_id, plan as tier, signed_up_at as dbt_valid_from,
        cast(null as date) as dbt_valid_to from {{ ref('customers') }}""",
    "churn_features": "{{ atrisk.features_as_of(ref('churn'), keep=['plan', 'region', 'seats']) }}",
}


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def write_tables(directory, size=2500):
    rng, end = np.random.default_rng(0), np.datetime64("2025-12-31")
    joined, seats = end - rng.integers(0, 1095, size), rng.integers(1, 20, size)
    churned = joined + 1 + rng.exponential(250 + 40 * seats).astype(int)
    customers = pd.DataFrame(
        {
            "customer_id": range(size),
            "signed_up_at": joined.tolist(),
            "churned_at": np.where(churned <= end, churned, np.datetime64("NaT")).tolist(),
            "plan": rng.choice(["basic", "pro"], size),
            "region": rng.choice(["north", "south"], size),
            "seats": seats,
        }
    )
    buyer = rng.integers(0, size, 3 * size)
    days_in = (rng.random(len(buyer)) * (np.minimum(churned, end) - joined)[buyer].astype(int)).astype(int)
    orders = {
        "order_id": range(len(buyer)),
        "customer_id": buyer,
        "ordered_at": (joined[buyer] + days_in).tolist(),
    }
    pd.DataFrame(orders).assign(amount=20.0, status="paid").to_parquet(directory / "orders.parquet")
    customers.to_parquet(directory / "customers.parquet")
    customers.assign(churned=customers.churned_at.notna()).to_csv(directory / "customers.csv", index=False)


@pytest.fixture(scope="module")
def project(new_project):
    files = {
        f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in GIVEN_MODELS.items()
    }
    for page in PAGES:
        for _, sql in blocks(page, "sql") if page.name != "recipes.md" else []:
            name = re.match(r"-- (models/\w+\.sql)\n", sql)
            assert name, f"{page.name} has SQL that names no model:\n{sql}"
            assert name[1] not in files, f"{name[1]} is defined twice"
            files[name[1]] = sql
    directory = new_project(files)
    write_tables(directory)
    with atrisk.connect(directory) as warehouse:
        warehouse.dbt("run")
    return directory, [Path(name).stem for name in files]


def test_every_model_can_be_read(project):
    directory, names = project
    with atrisk.connect(directory) as warehouse:
        empty = {name for name in names if warehouse.query(f"select * from {warehouse.relation(name)}").empty}
    # Python has not written to these yet.
    assert empty <= {"churn_scores", "churn_monitor", "churn_predictions"}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python", "sh")], ids=lambda page: page.name
)
def test_python_and_commands(project, page):
    namespace = {}
    with contextlib.chdir(project[0]):
        for language, code in blocks(page, "python", "sh"):
            if language == "python":
                exec(compile(code, page.name, "exec"), namespace)
                continue
            for line in code.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "atrisk"
                assert run(arguments) == (1 if "# exits 1" in line else 0), line


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "docs" / "tutorial.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("script", "name"), [("macro_reference.py", "macros.md"), ("python_reference.py", "api.md")]
)
def test_the_references_are_current(script, name):
    assert (ROOT / "docs" / name).read_text() == runpy.run_path(str(ROOT / "scripts" / script))["page"]()
