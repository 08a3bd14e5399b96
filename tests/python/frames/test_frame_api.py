import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import atrisk
from atrisk.cli.main import run
from support import business, reference
from support.lab import assert_close

AS_OF = "2025-12-31"
DATES = {"origin": "signed_up_on", "event": "churned_on", "as_of": AS_OF, "unit": "month"}


@pytest.fixture(scope="module")
def tables():
    return business.simulate(n=1500)


@pytest.mark.parametrize("name", reference.SETS)
def test_the_reference_sets_equal_r(name):
    rows, expected = reference.data(name), reference.expected(name)
    covariates = expected["cox"]["covariates"]
    study = atrisk.spells_from_durations(
        rows,
        "subject_id",
        "duration",
        "status = 1",
        competing={"other": "status = 2"},
        entry="entry",
        keep=covariates,
    )
    table, curve = (expected.get("km_any_event") or expected["km"])["overall"]["table"], study.kaplan_meier()
    for column in ["time", "n_risk", "survival", "std_err", "lower", "upper"]:
        assert_close(curve[column], table[column])
    assert_close(study.cox(covariates).summary.coef, list(expected["cox"]["efron"]["coef"].values()))
    case = expected["evaluation"][0]
    risks = pd.DataFrame(
        {"spell_id": rows.subject_id, "model": "r", "horizon": case["horizon"], "risk": rows.risk}
    )
    assert_close(study.concordance(risks).harrell_c, case["harrell_c"]["estimate"])
    if name in reference.RIGHT_CENSORED:
        scores = case.get("censored_at_horizon_is_control") or case["riskRegression"]
        assert_close(study.evaluate(risks)[["brier", "auc"]], [scores["brier"], scores["auc"]])


@pytest.mark.parametrize(
    "form",
    [
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda rows: rows.set_index("customer_id"),
        lambda rows: rows.astype({"signed_up_on": "datetime64[ns]", "churned_on": "datetime64[ns]"}),
        lambda rows: rows.astype({"signed_up_on": "string", "churned_on": "string", "plan": "category"}),
        lambda rows: rows.assign(unused=[object()] * len(rows)),
    ],
)
def test_any_frame_gives_the_same_curve(tables, form):
    plain, other = (
        atrisk.spells(rows, "customer_id", **DATES, keep=["plan"]).kaplan_meier("plan", times=[3, 12])
        for rows in (tables[0], form(tables[0]))
    )
    assert other.plan.tolist() == plain.plan.tolist()
    assert_close(other[["n_risk", "survival"]], plain[["n_risk", "survival"]], 0)


def test_names_that_are_not_sql_and_rows_without_ids():
    rows = pd.DataFrame({"Months Active": [1, 2, 3, 4], "order": [1, 0, 1, 0], 'the "plan"': list("aabb")})
    study = atrisk.spells_from_durations(rows, duration="Months Active", event="order", keep=['the "plan"'])
    assert sorted(study.spells().spell_id) == [1, 2, 3, 4]
    assert_close(study.kaplan_meier(times=[3]).survival, 3 / 4 * 1 / 2)
    assert_close(study.kaplan_meier('the "plan"', times=[1]).survival, [0.5, 1])


def test_unusable_rows_are_named_and_mistakes_are_refused():
    rows = pd.DataFrame({"months": [1, -2, 3], "left": [1, 0, 1]})
    with pytest.warns(atrisk.AtriskWarning, match="unusable"):
        study = atrisk.spells_from_durations(rows, duration="months", event="left")
    with pytest.raises(atrisk.AtriskError, match=r"study\.declare"):
        study.fit()
    with pytest.raises(atrisk.AtriskError, match="weeks"):
        atrisk.spells_from_durations(rows, duration="weeks", event="left")
    with pytest.raises(atrisk.AtriskError, match="A list is not a frame"):
        atrisk.spells_from_durations([1], duration="months", event="left")


def test_from_tables_to_scores_and_a_page_with_nothing_written(tables, tmp_path, monkeypatch):
    customers, usage = tables
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    source = atrisk.event_features(usage, "usage", "customer_id", "used_on", ["30 days"], sum=["minutes"])
    lifetimes = atrisk.spells(customers, "customer_id", **DATES, keep=["seats"])
    monthly = (
        lifetimes.landmarks("1 month", "2024-03-31").features_as_of([source], ["seats"]).declare(horizon=2)
    )
    model = monthly.fit()

    # A day that is not on the grid, against a count made by hand.
    day = pd.Timestamp("2025-10-15").date()
    monthly.score(model, as_of=day)
    scores = monthly.scores().sort_values("subject_id")
    assert scores.subject_id.tolist() == business.open_on(customers, day)
    recent = usage[usage.used_on.between(day - pd.Timedelta(days=29), day)].groupby("customer_id").minutes
    by_hand = pd.DataFrame({"usage_count_30d": recent.size(), "usage_sum_minutes_30d": recent.sum()})
    by_hand = by_hand.reindex(scores.subject_id, fill_value=0).assign(seats=customers.seats)
    last = usage[usage.used_on <= day].groupby("customer_id").used_on.max()
    by_hand["usage_days_since_last"] = last.map(lambda used: (day - used).days)
    assert_close(scores.risk, model.predict(by_hand), 1e-6)
    assert len(monthly.monitor()) == 1

    assert "<html" in monthly.report(tmp_path / "page.html").read_text()
    assert all("usage_count_30d" in shown._repr_html_() for shown in (monthly, model))
    assert list((tmp_path / "work").iterdir()) == []


def test_logs_and_the_audit(tables):
    customers, usage = tables
    gaps = usage.sort_values("used_on").groupby("customer_id").used_on
    silent = gaps.agg(
        lambda days: (np.diff([*days, pd.Timestamp("2026-01-01").date()]) > pd.Timedelta(days=90)).any()
    )
    study = atrisk.spells_from_activity(usage, "customer_id", "used_on", "90 days", AS_OF, recurrent=False)
    assert (study.spells().exit_type == "event").sum() == silent.sum()

    first_use = atrisk.spells_from_events(
        customers,
        usage,
        subject="customer_id",
        origin="signed_up_on",
        event="used_on",
        as_of=AS_OF,
        same_day_event=True,
    )
    assert (first_use.spells().exit_type == "event").sum() == usage.customer_id.nunique()

    snapshot = customers.assign(churned=customers.churned_on.notna())
    assert atrisk.audit(snapshot, "churned", horizon=6, **DATES).failed.any()


def test_a_file_becomes_a_page(tables, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tables[0].rename(columns={"plan": "Plan Name"}).to_csv("export.csv", sep=";", index=False)
    options = [
        "--origin",
        "signed_up_on",
        "--event",
        "churned_on",
        "--as-of",
        "2025-12",
        "--unit",
        "month",
        "--horizon",
        "6",
    ]
    assert run(["report", "export.csv", *options, "--by", "Plan Name"]) == 0
    rate = atrisk.spells(tables[0], **DATES).kaplan_meier(times=[6]).incidence[0]
    assert f"{rate:.1%}" in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["export.csv", "export.html"]
    assert run(["report", "export.csv", *options, "--id", "customer_id", "--id", "seats"]) == 2
    assert "--id" in capsys.readouterr().err


def test_every_public_name_has_a_docstring_and_named_keywords():
    for name in atrisk.__all__:
        public = getattr(atrisk, name)
        assert public.__doc__ and not public.__doc__.startswith(f"{name}("), name
        for key in dir(public) if inspect.isclass(public) and not issubclass(public, Exception) else []:
            member = getattr(public, key)
            if not key.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
                assert inspect.getdoc(member), f"{name}.{key}"
    for key, method in inspect.getmembers(atrisk.Study, inspect.isfunction):
        assert key.startswith("_") or key == "sql" or not inspect.getfullargspec(method).varkw, key
