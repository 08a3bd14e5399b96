"""The SQL of docs/recipes.md, on tables small enough to work by hand."""

import io
from functools import partial

import jinja2
import pandas as pd
import pytest

from support.lab import assert_close

pytestmark = pytest.mark.engines

# For each recipe: its table, then (spell_id, label_status) in order of spell and horizon.
CASES = {
    "subscription_churn": (
        """subscription_id,started_on,cancelled_on,migrated_on
        1,2024-01-31,2025-01-31,
        2,2024-01-31,2025-02-01,
        3,2024-06-01,,2024-09-01
        4,2025-01-01,2025-02-01,""",
        [(1, "event"), (2, "event_free"), (3, "dropout"), (4, "immature")],
    ),
    # Customer 1 lapses on June 13 and returns on November 1.
    # Customer 2 buys on a gap's last day, then lapses on September 27.
    "inactivity_churn": (
        """customer_id,purchased_on
        1,2025-03-15
        1,2025-11-01
        2,2025-03-31
        2,2025-06-29""",
        [
            ("1@2025-03-15@2025-03-31", "event"),
            ("1@2025-11-01@2025-12-31", "immature"),
            ("2@2025-03-31@2025-03-31", "event_free"),
            ("2@2025-03-31@2025-06-30", "event"),
        ],
    ),
    "loan_default": (
        """loan_id,borrower_id,funded_on,defaulted_on,prepaid_on,bought_on
        1,1,2023-01-10,2024-05-01,,
        2,1,2023-01-10,,2023-08-01,
        3,2,2023-01-10,2025-01-11,,
        4,3,2023-01-10,2024-05-01,,2023-06-01""",
        [(1, "event"), (2, "competing"), (3, "event_free"), (4, "late_entry")],
    ),
    "readmission": (
        """stay_id,patient_id,admitted_at,discharged_at,planned,died_on
        1,1,2025-02-25 09:00,2025-03-01 11:00,False,
        2,1,2025-03-31 20:00,2025-04-03 10:00,False,
        3,1,2025-04-10 08:00,2025-04-11 10:00,True,
        4,2,2025-05-01 08:00,2025-05-05 10:00,False,2025-05-20
        5,3,2025-12-10 08:00,2025-12-15 10:00,False,
        6,3,2025-12-30 08:00,,False,""",
        [(1, "event"), (2, "event_free"), (3, "event_free"), (4, "competing"), (5, "immature")],
    ),
    # Lead 1 converts on March 9 in UTC, which is still day 7 in New York.
    "lead_conversion": (
        """lead_id,created_at,converted_at,disqualified_at
        1,2025-03-01 15:00:00Z,2025-03-09 02:00:00Z,
        2,2025-03-01 15:00:00Z,,2025-03-20 15:00:00Z
        3,2025-12-10 15:00:00Z,2025-12-12 15:00:00Z,""",
        [(1, "event"), (1, "event"), (2, "event_free"), (2, "competing"), (3, "event"), (3, "immature")],
    ),
    "employee_attrition": (
        """employee_id,hired_on,left_on,reason
        1,2015-04-01,2025-12-31,resigned
        2,2020-04-01,2024-03-01,retired
        3,2025-02-01,,""",
        [
            ("1@2023-12-31", "event_free"),
            ("1@2024-12-31", "event"),
            ("2@2023-12-31", "competing"),
            ("3@2025-12-31", "immature"),
        ],
    ),
    # 500 hours are 20 days and 20 hours.
    "machine_failure": (
        """part_id,machine_id,fitted_at,failed_at,replaced_at
        1,1,2025-06-01 00:00,2025-06-21 20:00,
        2,1,2025-06-01 00:00,2025-06-21 20:01,
        3,2,2025-06-01 00:00,,2025-06-10 00:00""",
        [(1, "event"), (2, "event_free"), (3, "dropout")],
    ),
}


@pytest.fixture
def recipes(code_blocks):
    return {sql.split()[1].removesuffix(".sql"): sql for sql in code_blocks("recipes.md", "sql")}


@pytest.fixture
def labels_of(lab, warehouse, recipes):
    def run(name):
        rows = pd.read_csv(io.StringIO(CASES[name][0]), skipinitialspace=True)
        table = lab.table(rows)
        macros = ["spells", "spells_from_activity", "spells_from_events", "landmarks", "labels"]
        sql = jinja2.Template(recipes[name]).render(
            ref=lambda _: table, atrisk={macro: partial(warehouse.sql, macro) for macro in macros}
        )
        return warehouse.query(sql).sort_values(["spell_id", "horizon"])

    return run


def test_every_recipe_has_a_case(recipes):
    assert list(recipes) == list(CASES)


@pytest.mark.parametrize("name", CASES)
def test_recipe(labels_of, name):
    rows, expected = labels_of(name), CASES[name][1]
    assert list(zip(rows.spell_id, rows.label_status, strict=True)) == expected
    assert_close(rows.label, [{"event": 1, "event_free": 0, "competing": 0}.get(s) for _, s in expected])
