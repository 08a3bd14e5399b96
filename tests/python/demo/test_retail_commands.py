"""The commands on the demo's retail study, which must work alike on every engine."""

import json
from pathlib import Path

import pandas as pd
import pytest

import atrisk
from atrisk.cli.main import run

ROOT = Path(__file__).resolve().parents[3]
MODELS = ["retail_purchases", "retail_customers", "retail_spells", "retail", "retail_features"]
AS_OF = pd.Timestamp("2011-12-08")


@pytest.fixture(scope="module")
def invoices():
    types = {"invoice_no": str, "is_cancellation": bool}
    return pd.read_csv(ROOT / "seeds/online_retail_invoices.csv", dtype=types, parse_dates=["invoiced_at"])


@pytest.fixture(scope="module")
def project(new_project, invoices):
    files = {f"models/{name}.sql": (ROOT / f"models/retail/{name}.sql").read_text() for name in MODELS}
    files["models/online_retail_invoices.sql"] = "select * from {{ target.schema }}.raw_invoices"
    directory = new_project(files)
    with atrisk.connect(directory) as warehouse:
        warehouse.write("raw_invoices", invoices)
        warehouse.dbt("run")
    return directory


@pytest.mark.engines
def test_check_fit_score_and_report(project, invoices, capsys):
    def command(name, *options):
        code = run([name, "retail", *options, "--project-dir", str(project), "--json"])
        output = capsys.readouterr()
        assert code == 0, output.err
        return json.loads(output.out)

    command("check", "--horizon", "90")
    fitted = command("fit", "--horizon", "90", "--construction", "hazard", "--estimator", "linear")
    command("score")
    report = command("report", "--horizon", "90")

    with atrisk.connect(project) as warehouse:
        scores = warehouse.query(f"select * from {warehouse.table('retail_scores')}")
        labels = warehouse.study("retail").labels(90)
        held_out = warehouse.query(f"select * from {warehouse.table('retail_predictions')}")

    days_ago = (AS_OF - invoices["invoiced_at"].dt.normalize()).dt.days
    active = invoices["customer_id"][~invoices["is_cancellation"] & days_ago.between(0, 89)]
    assert sorted(scores["subject_id"]) == sorted(set(active))
    assert scores["risk"].between(0, 1).all()

    # The test spells are mature and nobody drops out, so the Brier score needs no weights.
    tested = held_out[held_out["model"] == "hazard"].merge(labels, on="spell_id")
    brier = next(row["brier"] for row in fitted["evaluation"] if row["model"] == "hazard")
    assert brier == pytest.approx(((tested["risk"] - tested["label"]) ** 2).mean(skipna=False), abs=1e-8)

    rate = next(row["value"] for row in report["intake"] if row["topic"] == "rate")
    assert rate == pytest.approx((labels["ipcw_label"] * labels["ipcw_weight"]).sum() / len(labels), abs=1e-8)
