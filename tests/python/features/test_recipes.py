"""The SQL of docs/recipes.md, on tables small enough to work by hand."""

import io
import re
from functools import partial

import jinja2
import pandas as pd
import pytest

from support.lab import assert_close

pytestmark = pytest.mark.engines

# For each recipe: its table, then (spell_id, label_status) in order of spell and horizon.
CASES = {
    # Account 1 pauses for 20 days. Account 2 lapses and is won back. Account 3's year is not yet confirmed.
    "billing_periods": (
        """account_id,starts_on,ends_on
        1,2024-01-01,2024-06-30
        1,2024-07-20,2025-07-19
        2,2024-01-01,2024-03-31
        2,2024-06-01,
        3,2024-12-15,2025-01-14""",
        [
            ("1@2024-01-01", "event_free"),
            ("2@2024-01-01", "event"),
            ("2@2024-06-01", "event_free"),
            ("3@2024-12-15", "immature"),
        ],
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
def rows_of(lab, warehouse, recipes):
    def run(name, text):
        table = lab.table(pd.read_csv(io.StringIO(text), skipinitialspace=True))
        macros = {
            macro: partial(warehouse.sql, macro) for macro in re.findall(r"atrisk\.(\w+)", recipes[name])
        }
        return warehouse.query(jinja2.Template(recipes[name]).render(ref=lambda _: table, atrisk=macros))

    return run


def test_every_recipe_has_a_case(recipes):
    assert set(recipes) == {*CASES, "loan_panel", "experiment", "later_treatment", "start_stop"}


@pytest.mark.parametrize("name", CASES)
def test_labels(rows_of, name):
    text, expected = CASES[name]
    rows = rows_of(name, text).sort_values(["spell_id", "horizon"])
    assert list(zip(rows.spell_id, rows.label_status, strict=True)) == expected
    assert_close(rows.label, [{"event": 1, "event_free": 0, "competing": 0}.get(s) for _, s in expected])


def test_a_term_structure(rows_of):
    """Of five loans, one defaults and one prepays in month 1, one is sold, and one defaults in month 3."""
    states = ["90,5", "0,0", "0,5", "30,5 60,5 90,5", "0,5 0,4 0,3"]
    lines = [
        f"{loan},2025-09-30,2027-09-30,{month_end},{state}"
        for loan, own in enumerate(states)
        for month_end, state in zip(["2025-10-31", "2025-11-30", "2025-12-31"], own.split(), strict=False)
    ]
    header = "loan_id,funded_on,matures_on,month_end,days_past_due,balance"
    rows = rows_of("loan_panel", "\n".join([header, *lines])).sort_values("month")
    assert_close(rows[["cumulative_pd", "marginal_pd"]].T, [[0.2, 0.2, 0.5], [0.2, 0, 0.3]])


def test_an_experiment(rows_of):
    text = """customer_id,arm,assigned_on,cancelled_on
        1,control,2025-01-01,2025-01-11
        2,control,2025-01-01,
        3,offer,2025-03-01,2025-03-31
        4,offer,2025-03-01,
        5,offer,2025-03-01,2025-02-01"""
    assert_close(rows_of("experiment", text).set_index("contrast").estimate["rmst_difference"], 60 - 50)


def test_the_wait_for_a_treatment_is_untreated(rows_of):
    text = """patient_id,listed_on,treated_on,died_on
        1,2025-01-01,2025-01-11,2025-01-31
        2,2025-01-01,,2025-01-06
        3,2025-01-01,2025-01-01,2025-01-03"""
    rows = rows_of("later_treatment", text).sort_values("spell_id")
    assert_close(rows[["entry", "duration", "treated"]], [[0, 10, 0], [10, 30, 1], [0, 5, 0], [0, 2, 1]])


def test_start_stop_rows_come_back_as_pieces(rows_of):
    text = "patient_id,from_day,to_day,died,dose\n1,0,5,0,10\n1,5,9,1,20\n2,3,7,0,30"
    rows = rows_of("start_stop", text).sort_values("spell_id")
    assert_close(rows[["entry", "duration", "dose"]], [[0, 5, 10], [5, 9, 20], [3, 7, 30]])
    assert rows.exit_type.tolist() == ["cut", "event", "dropout"]
