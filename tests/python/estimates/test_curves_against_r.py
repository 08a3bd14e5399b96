import numpy as np
import pandas as pd
import pytest

from support import reference
from support.lab import assert_close

pytestmark = pytest.mark.engines


def any_event_curves(name):
    expected = reference.expected(name)
    return expected.get("km_any_event") or expected["km"]


def beside_r(overall, by_group, expected):
    yield overall, expected["overall"]
    assert set(by_group.grp.astype(str)) == set(expected["by_grp"])
    for group, rows in by_group.groupby("grp"):
        yield rows, expected["by_grp"][str(group)]


def assert_same_curve(curve, table):
    assert_close(curve.n_event + curve.n_competing, table["n_event"])
    assert_close(curve.n_dropout + curve.n_administrative, table["n_censor"])
    assert_close(curve.cumulative_hazard, table["nelson_aalen"])
    for column in ["time", "n_risk", "survival", "std_err", "lower", "upper"]:
        assert_close(curve[column], table[column])


@pytest.mark.parametrize("name", reference.SETS)
def test_kaplan_meier(lab, name):
    study = lab.reference(name)
    for curve, expected in beside_r(
        study.kaplan_meier(), study.kaplan_meier(by="grp"), any_event_curves(name)
    ):
        assert_same_curve(curve, expected["table"])


@pytest.mark.parametrize(("name", "time"), reference.LATE_ENTRY.items())
def test_conditional_survival_with_delayed_entry(lab, name, time):
    study = lab.reference(name)
    curves = [study.kaplan_meier(by=by, given_survival_to=time) for by in (None, "grp")]
    for curve, expected in beside_r(*curves, reference.expected(name)[f"km_given_alive_at_{time}"]):
        assert_same_curve(curve, expected["table"])


@pytest.mark.parametrize("name", reference.SETS)
def test_median_and_restricted_mean(lab, name):
    study, curves = lab.reference(name), any_event_curves(name)
    tau = curves["overall"]["rmst"]["tau"]
    for summary, expected in beside_r(
        study.survival_summary(tau), study.survival_summary(tau, by="grp"), curves
    ):
        median, rmst = expected["median"], expected["rmst"]
        carried = rmst["tau_beyond_last_time"] and expected["table"]["survival"][-1] > 0
        assert_close(
            [summary.n, summary.n_event + summary.n_competing], [expected["n"], expected["n_events"]]
        )
        assert_close(summary[["median", "median_lower", "median_upper"]], list(median.values()))
        assert_close(
            summary[["rmst", "rmst_se"]], [np.nan] * 2 if carried else [rmst["estimate"], rmst["se"]]
        )


@pytest.mark.parametrize("name", reference.COMPETING)
def test_cumulative_incidence(lab, name):
    study = lab.reference(name)
    curves = study.cumulative_incidence(), study.cumulative_incidence(by="grp")
    for curve, expected in beside_r(*curves, reference.expected(name)["aalen_johansen"]):
        for cause, key in {"event": "cif_1", "other": "cif_2"}.items():
            rows = curve[curve.cause == cause]
            assert_close(rows[["time", "n_risk"]], pd.DataFrame(expected)[["time", "n_risk"]])
            assert_close(rows.incidence, expected[key])
            assert_close(rows.std_err, expected[f"{key}_se"], 1e-6)


@pytest.mark.parametrize("name", reference.COMPETING)
def test_the_named_mistake_is_r_s_curve_with_competing_events_censored(lab, name):
    curve = lab.reference(name).kaplan_meier()
    assert_close(1 - curve.naive_one_minus_km, reference.expected(name)["km"]["overall"]["table"]["survival"])
