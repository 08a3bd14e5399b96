import numpy as np
import pandas as pd
import pytest

from atrisk._inference import absolute_effects, curves
from atrisk._inference.absolute_effects import EFFECTS
from atrisk.errors import AtriskError, AtriskWarning
from support.lab import assert_close, exits

pytestmark = pytest.mark.filterwarnings("error")


def test_hand_worked_curve_with_competing_events(fit):
    # Hazards of 1/4 for each cause at time 1, then 1/2 for the event at time 2.
    rows = exits("1e 1k 2e 3c", x=0)
    curve = fit(rows, ["x"]).curves(rows[:1], [0.5, 1, 3, 3.5])
    first, second = np.exp(-0.5), np.exp(-1)
    assert_close(curve.survival, [1, first, second, np.nan])
    assert_close(curve.incidence, [0, (1 - first) / 2, (1 - first) / 2 + first - second, np.nan])
    assert_close(curve.rmst, [0.5, 1, 1 + first + second, np.nan])


def test_an_event_at_time_zero_counts(fit):
    rows = exits("0e 2c", x=0)
    assert_close(fit(rows, ["x"]).curves(rows[:1], [0, 2]).rmst, [0, 2 * np.exp(-0.5)])
    assert_close(fit(rows, ["x"]).predict(rows[:1], 0), [1 - np.exp(-0.5)])


def test_given_survival(fit):
    rows = exits("(0,1]e (2,5]e (2,6]c (3,7]e", x=0)
    curve = fit(rows, ["x"]).curves(rows[:1], [2, 6], given_survival_to=2)
    assert_close(curve.survival, [1, np.exp(-1 / 3)])
    assert_close(curve.rmst, [0, 3 + np.exp(-1 / 3)])


def test_the_summary_averages_predictions_over_the_spells(fit, simulate):
    rows = simulate(300, competing=True).assign(plan=["a", "b", "c"] * 100, site=[1, 2] * 150)
    model = fit(rows, ["x", "z", "plan"], strata=["site"], horizon=8)
    settings = {
        "x": ({}, {"x": rows.x + 1}),
        "z": ({"z": 0}, {"z": 1}),
        "plan=c": ({"plan": "a"}, {"plan": "c"}),
    }
    for label, pair in settings.items():
        before, after = (model.curves(rows.assign(**setting), 8).mean() for setting in pair)
        assert_close(
            model.summary.loc[label, EFFECTS], [before.incidence, after.incidence, before.rmst, after.rmst]
        )


def test_risk_is_the_true_incidence_when_events_compete(fit, simulate):
    rows = simulate(40_000, competing=True)
    summary = fit(rows, ["x", "z"], horizon=10).summary
    event = np.exp(0.5 * (rows.x - 1)) / 10
    total = event + np.exp(-rows.x) / 20
    assert_close(summary.risk["z"], (event / total * (1 - np.exp(-10 * total))).mean(), 0.01)
    assert_close(summary.rmst["z"], ((1 - np.exp(-10 * total)) / total).mean(), 0.1)


@pytest.mark.parametrize(("competing", "n_strata"), [(False, 1), (True, 1), (True, 5)])
def test_coarse_steps_and_a_part_of_the_spells_are_close_to_all(
    fit, simulate, monkeypatch, competing, n_strata
):
    rows = simulate(4500, competing=competing).assign(site=lambda rows: rows.index % n_strata)
    quick = fit(rows, ["x"], strata=["site"], horizon=10).summary
    monkeypatch.setattr(curves, "MAX_STEPS", len(rows))
    monkeypatch.setattr(absolute_effects, "AVERAGED_SPELLS", len(rows))
    exact = fit(rows, ["x"], strata=["site"], horizon=10).summary
    assert_close(quick[EFFECTS] / [1, 1, 10, 10], exact[EFFECTS] / [1, 1, 10, 10], 1e-3)


def test_a_prediction_depends_on_neither_the_other_rows_nor_the_other_times(fit, simulate):
    rows = simulate(1000, competing=True).assign(plan=["a", "b"] * 500)
    model = fit(rows, ["x", "plan"])
    together = model.curves(rows, [9, 2.5, 20])
    assert_close(model.curves(rows[7:8], 2.5), together.loc[7][1:2], 1e-12)
    assert len(model.predict(rows[:0])) == 0


def test_a_stratum_is_not_extrapolated(fit):
    rows = exits("1e 2e 3c 1e 5e 9c", x=[1, 0, 1, 0, 1, 0], site=list("aaabbb"))
    model = fit(rows, ["x"], strata=["site"], horizon=6)
    assert list(np.isnan(model.predict(rows))) == [True] * 3 + [False] * 3
    assert_close(model.summary.risk, model.predict(rows[3:].assign(x=1)).mean())
    assert "leave out 3 of 6 spells" in repr(model)
    assert fit(rows, ["x"], strata=["site"]).horizon == 3
    just_begun = pd.concat([rows, exits("0c 0c", x=0, site="c", subject_id=[6, 7])])
    assert fit(just_begun, ["x"], strata=["site"]).horizon == 3
    assert fit(rows, ["x"], horizon=10).summary[EFFECTS].isna().all(axis=None)


def test_rows_that_cannot_be_predicted_are_reported(fit, simulate):
    model = fit(simulate(100).assign(plan=["a", "b"] * 50), ["x", "plan"], strata=["z"])
    rows = pd.DataFrame({"x": [0, None, 0, 0], "plan": ["b", "b", "new", "b"], "z": [1, 1, 1, 9]})
    with pytest.warns(AtriskWarning, match=r"3 of 4 rows .* \['x', 'plan', 'z'\]"):
        risk = model.predict(rows, 5)
    assert_close(risk, [model.predict(rows[:1], 5)[0], np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, rows: model.predict(rows[["z"]]), "with the columns"),
        (lambda model, rows: model.predict(rows.assign(x="high")), "must hold numbers"),
        (lambda model, rows: model.predict(rows, [1, 2]), "one number"),
        (lambda model, rows: model.curves(rows, [1, np.nan]), "0 or more"),
        (lambda model, rows: model.curves(rows, [1], given_survival_to=2), "must not be before"),
        (lambda model, rows: model.curves(rows, np.arange(20_000)), "over the limit"),
        (lambda model, rows: model.proportional_hazards("log"), "must be one of"),
    ],
)
def test_bad_requests(fit, simulate, call, message):
    rows = simulate(100)
    with pytest.raises(AtriskError, match=message):
        call(fit(rows, ["x"]), rows)


@pytest.mark.parametrize("competing", [False, True])
def test_each_row_may_have_survived_to_its_own_time(fit, simulate, competing):
    rows = simulate(600, competing=competing)
    model, some, starts = fit(rows, ["x"], strata=["z"]), rows.head(5), [0, 2.5, 7, 7, 11]
    together = model.curves(some, [10, 15], given_survival_to=starts)
    risks = model.predict(some, 4, given_survival_to=starts)
    for index, start in enumerate(starts):
        alone = model.curves(some[index : index + 1], [max(start, 10), 15, start + 4], start).drop(
            columns="time"
        )
        expected = alone[:2].to_numpy() * [[np.nan if start > 10 else 1], [1]]
        assert_close(together.loc[index].drop(columns="time"), expected, 1e-12)
        assert_close(risks[index], alone.incidence.iloc[2], 1e-12)
