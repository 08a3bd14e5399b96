"""The manual's cron lines, run for a year of the retail invoices while things go wrong."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dbt.adapters.duckdb import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

import atrisk
from atrisk.cli.main import run
from support.business import TABLE

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[3]
DAILY, MONTHLY = (
    [shlex.split(step) for step in line.split(" && ")[2:]]
    for line in re.findall(r"^0 \d .*", (ROOT / "docs/scheduling.md").read_text(), re.MULTILINE)
)
FILES = {
    "models/purchases.sql": TABLE + "select * from 'invoices.parquet' where not is_cancellation",
    "models/lapses.sql": TABLE
    + """{{ atrisk.spells_from_activity(ref('purchases'), 'customer_id', 'invoiced_at', '90 days',
        env_var('AS_OF')) }}""",
    "models/churn.sql": """{{ config(materialized='table', meta={'atrisk': {'horizon': 90}}) }}
        {{ atrisk.landmarks(ref('lapses'), '1 month', '2009-12-31') }}""",
    "models/churn_features.sql": TABLE
    + """{{ atrisk.features_as_of(ref('churn'), keep=['days_inactive', 'tenure'], sources=[
        atrisk.event_features(ref('purchases'), 'purchases', 'customer_id', 'invoiced_at',
                              ['30 days', '90 days', 'all'], sum=['amount'])]) }}""",
    "models/churn_scores.sql": "{{ atrisk.stored_scores(ref('churn')) }}",
    # The shop closes for eleven days at Christmas.
    "models/tests.yml": """
models:
  - name: churn
    data_tests:
      - atrisk.as_of_is_covered:
          arguments: {source: ref('purchases'), at: invoiced_at, gap: 12 days}
""",
}
STALLED, BROKEN, KILLED = "2011-03-31", "2011-06-30", "2011-08-31"
KILLED_AFTER_DELETING = """
import os, sys
from atrisk.cli.main import run
from atrisk.warehouse._duckdb_engine import DuckDBEngine

execute = DuckDBEngine.execute
def execute_until_delete(self, sql):
    execute(self, sql)
    if sql.startswith("delete"):
        os.kill(os.getpid(), 9)
DuckDBEngine.execute = execute_until_delete
run(sys.argv[1:])
"""


def job(steps):
    """The exit code of steps joined by &&."""
    for program, *arguments in steps:
        if program == "dbt":
            code = int(not dbtRunner().invoke([*arguments, "--quiet"]).success)
            DuckDBConnectionManager.close_all_connections()
        else:
            code = run(arguments)
        if code:
            return code
    return 0


def test_a_year_of_cron(new_project, monkeypatch, capsys):
    year = pd.read_csv(
        ROOT / "seeds/online_retail_invoices.csv", dtype={"invoice_no": str}, parse_dates=["invoiced_at"]
    )
    # The log is a year long, so the year before is a copy of it.
    before = year.assign(
        invoiced_at=year["invoiced_at"] - pd.Timedelta(days=364),
    )
    invoices = pd.concat([before[before["invoiced_at"] < "2010-12-01"], year])
    monkeypatch.chdir(new_project(FILES))

    def deliver(day):
        monkeypatch.setenv("AS_OF", day)
        ago = (pd.Timestamp(day) - invoices["invoiced_at"].dt.normalize()).dt.days
        rows = invoices.assign(amount=invoices["amount"] * np.where((day == BROKEN) & (ago < 30), 100, 1))
        rows[ago >= (20 if day == STALLED else 0)].to_parquet("invoices.parquet")

    deliver("2010-11-30")
    assert job([DAILY[0], *MONTHLY]) == 0
    saved, expected = Path("saved_models/churn.skops"), {}
    for day in [*pd.date_range("2010-12-31", periods=12, freq="ME").strftime("%F"), "2011-12-08"]:
        deliver(day)
        model = atrisk.load_model(saved)
        capsys.readouterr()
        if day == KILLED:
            assert job(DAILY[:-1]) == 0
            assert (
                subprocess.run([sys.executable, "-c", KILLED_AFTER_DELETING, *DAILY[-1][1:]]).returncode == -9
            )
        code, alarms = job(DAILY), capsys.readouterr().err
        if day in (STALLED, BROKEN):
            assert (code, job(MONTHLY)) == (1, 1), day
            assert day == STALLED or "`purchases_sum_amount_30d` is" in alarms
            assert atrisk.load_model(saved).card.id == model.card.id
            continue
        assert code == 0 and "Warning" not in alarms, (day, alarms)
        expected[day] = model.card.id
        if pd.Timestamp(day).is_month_end:
            assert job(MONTHLY) == 0, (day, capsys.readouterr().err)

    Path("models/churn.sql").write_text(
        FILES["models/churn.sql"].replace("'1 month', '2009-12-31'", "'1 day', '2010-12-31'")
    )
    with atrisk.connect() as warehouse:
        warehouse.dbt("run")
        stored = warehouse.query("select * from churn_scores")
        features = warehouse.study("churn").features()
    assert set(stored["scored_on"].astype(str)) == set(expected)
    models = {model.card.id: model for model in map(atrisk.load_model, saved.parent.rglob("*.skops"))}
    for day, rows in stored.groupby(stored["scored_on"].astype(str)):
        truth = features[features["spell_id"].str.endswith(day)].merge(
            rows, "outer", "spell_id", validate="1:1"
        )
        assert set(truth["model_id"]) == {expected[day]}
        np.testing.assert_allclose(
            truth["risk"], models[expected[day]].predict(truth), rtol=1e-9, equal_nan=False
        )
