"""What `cox` and `logrank` make of a study's columns and of their arguments."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from atrisk._inference import cox, logrank
from atrisk.errors import AtriskError, AtriskWarning
from support.lab import assert_close, exits

ESTIMATES = ["coef", "se"]


def with_features(lab, study, rows):
    return replace(study, features_name="features", features_relation=lab.table(rows))


@pytest.mark.engines
def test_kept_columns_and_features_together(lab, fit, simulate):
    rows = simulate(200, competing=True).assign(flag=lambda rows: rows.z == 1)
    features = pd.DataFrame({"spell_id": rows.subject_id, "Seat's Count": rows.x, "half": rows.index % 2})
    study = lab.durations(rows.drop(columns="x"), competing={"owner's move": "status = 2"})
    study = with_features(lab, study, features[::-1])
    summary = cox(study, ["Seat's Count", "flag"], horizon=5).summary
    assert list(summary.index) == ["Seat's Count", "flag"]
    assert_close(
        summary[[*ESTIMATES, "risk"]], fit(rows, ["x", "z"], horizon=5).summary[[*ESTIMATES, "risk"]]
    )
    assert list(logrank(study, "half").groups.n) == [100, 100]


def test_a_feature_model_that_repeats_a_spell_is_refused(lab):
    study = with_features(lab, lab.durations("1e 2e 3c"), {"spell_id": [0, 1, 1, 2], "x": [1, 0, 0, 1]})
    with pytest.raises(AtriskError, match="several rows for some spells"):
        cox(study, "x")


def test_features_that_may_follow_the_event_bring_a_warning(lab):
    days = pd.to_datetime(["2025-01-01", "2025-02-01", "2025-03-01", None])
    customers = lab.table(
        {"id": [1, 2, 3, 4], "joined": [days[0].date()] * 4, "left_on": days.date, "z": [1, 0, 1, 0]}
    )
    study = lab.study("spells", customers, "id", "joined", "left_on", "2025-12-31", keep=["z"])
    orders = lab.table({"id": [1, 3], "ordered_on": [days[0].date()] * 2})
    source = lab.warehouse.host.render("event_features", orders, "orders", "id", "ordered_on")
    study = with_features(lab, study, lab.warehouse.sql("features_as_of", study.relation, [source]))
    with pytest.warns(AtriskWarning, match="same_day='exclude'"):
        assert "orders" in cox(study, "orders_count_all").notes[0]
    assert cox(study, "z").notes == []


def test_excluded_rows_are_counted(lab):
    study = lab.durations(exits("1e 2e 3c (5,5]e", x=[1, 0, 1, 0]))
    for result in (cox(study, "x"), logrank(study, "x")):
        assert result.notes == ["The study excludes 1 of its rows as never_at_risk."]


def test_missing_numbers(lab, fit, simulate):
    rows = simulate(200).assign(x=lambda rows: rows.x.mask(rows.index < 30))
    study = lab.durations(rows)
    with pytest.raises(AtriskError, match="`x` is missing for 30 of 200 spells"):
        cox(study, ["x", "z"])

    dropped = cox(study, ["x", "z"], missing="drop")
    assert dropped.notes == ["Left out 30 of 200 spells with missing values: `x` 30."]
    assert_close(dropped.summary[ESTIMATES], fit(rows[30:], ["x", "z"]).summary[ESTIMATES])

    marked = cox(study, ["x"], missing="indicator")
    filled = rows.assign(x=rows.x.fillna(rows.x.mean()), absent=rows.x.isna())
    assert list(marked.summary.index) == ["x", "x=NULL"]
    assert_close(marked.predict(rows, 5), fit(filled, ["x", "absent"]).predict(filled, 5))


def test_levels_and_references(lab, simulate):
    rows = simulate(300).assign(plan=["basic", "pro", None] * 100)
    rows.loc[rows.index[rows.status == 0][:9], "plan"] = "archived"
    study = lab.durations(rows)
    summary = cox(study, "plan").summary
    assert list(summary.index) == ["plan=archived", "plan=pro", "plan=NULL"]
    assert set(summary.reference) == {"plan=basic"}  # The first level that has an event.
    assert list(summary.coef.isna()) == [True, False, False]
    assert_close(
        cox(study, "plan", reference={"plan": "pro"}).summary.coef["plan=basic"], -summary.coef["plan=pro"]
    )
    assert_close(cox(study, "z", categorical="z").summary.coef["z=1"], cox(study, "z").summary.coef)


def test_bad_arguments(lab, simulate):
    rows = simulate(250).assign(
        day=pd.Timestamp("2025-01-01"), ratio=np.inf, code=lambda rows: rows.x.astype(str), blank=np.nan
    )
    study = lab.durations(rows)
    for arguments, message in [
        ({"covariates": []}, "at least one column"),
        ({"covariates": "age"}, "no column 'age'"),
        ({"covariates": ["x", "X"]}, "named twice"),
        ({"covariates": "duration"}, "part of the outcome"),
        ({"covariates": "day"}, "dates or times"),
        ({"covariates": "ratio"}, "infinite"),
        ({"covariates": "code"}, "250 levels"),
        ({"covariates": "blank", "missing": "drop"}, "every spell has a missing value"),
        ({"strata": "z"}, "named twice"),
        ({"ties": "exact"}, "one of 'efron', 'breslow'"),
        ({"missing": "ignore"}, "one of 'error'"),
        ({"horizon": -1}, "0 or more"),
        ({"horizon": "12 months"}, "one number"),
        ({"categorical": "x"}, "add it to `covariates`"),
        ({"reference": "basic"}, "must map covariates"),
        ({"reference": {"z": 2}}, r"Choose one of \[0, 1\]"),
    ]:
        with pytest.raises(AtriskError, match=message):
            cox(study, **{"covariates": "z"} | arguments)


@pytest.mark.parametrize(
    ("text", "message"), [("1c 2k", "nothing to fit"), ("(1,1]e (2,2]e", "no usable spells")]
)
def test_nothing_to_fit(lab, text, message):
    with pytest.raises(AtriskError, match=message):
        cox(lab.durations(exits(text, x=[0, 1])), "x")
