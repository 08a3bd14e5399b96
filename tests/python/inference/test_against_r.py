import numpy as np
import pandas as pd
import pytest

from atrisk._inference import cox, logrank
from support import reference
from support.lab import assert_close

R, STACKED = reference.expected("stacked"), reference.data("stacked")


@pytest.mark.parametrize("name", reference.SETS)
def test_reference_sets(lab, name):
    study, expected = lab.reference(name), reference.expected(name)
    covariates = expected["cox"]["covariates"]
    for ties in ("efron", "breslow"):
        model, fit = cox(study, covariates, ties), expected["cox"][ties]
        assert list(model.summary.index) == covariates
        for column in ("coef", "se"):
            assert_close(model.summary[column], [fit[column][covariate] for covariate in covariates])
        assert_close([model.loglik, model.loglik_null], [fit["loglik"], fit["loglik_null"]])
        ratio = 2 * (fit["loglik"] - fit["loglik_null"])
        assert_close(model.tests.chisq, [ratio, fit["wald_test"], fit["score_test"]])
        for transform, tests in fit["zph"].items():
            table = model.proportional_hazards(transform)
            assert_close(table, pd.DataFrame(tests).T.loc[table.index, table.columns])

    test, r_test = logrank(study, "grp"), expected["logrank"]
    assert_close([test.chisq, test.df, test.p], [r_test["chisq"], r_test["df"], r_test["p"]])
    for column in ("observed", "expected"):
        assert_close(test.groups[column], [r_test[column][group] for group in test.groups.grp])


@pytest.mark.parametrize("name", [name for name in reference.SETS if name not in reference.COMPETING])
def test_predictions_round_to_those_of_r(lab, name):
    rows, expected = reference.data(name), reference.expected(name)
    model = cox(lab.reference(name), expected["cox"]["covariates"])
    for entry in expected["evaluation"]:
        assert_close(model.predict(rows, entry["horizon"]).round(3), rows[entry["risk_column"]])


@pytest.mark.engines
@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_strata_categories_and_delayed_entry(lab, ties):
    model = cox(lab.durations(STACKED), ["x", "grp"], ties, strata="landmark")
    assert list(model.summary.index) == ["x", "grp=b", "grp=c"]
    assert_close(model.summary.coef, R[ties]["coef"])
    assert_close(model.summary.se, R[ties]["se"])
    for transform, tests in R[ties]["zph"].items():
        assert_close(model.proportional_hazards(transform).chisq, [test["chisq"] for test in tests.values()])
    assert list(model.proportional_hazards().df) == [1, 2, 3]


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_curves_in_a_stratum(lab, ties):
    model = cox(lab.durations(STACKED, competing={}), ["x", "grp"], ties, strata="landmark")
    curves = model.curves(pd.DataFrame({"x": [-1, 1], "grp": ["a", "c"], "landmark": 4}), [4, 12, 30])
    assert list(curves.index) == [0, 0, 0, 1, 1, 1]
    assert_close(curves.survival, R[ties]["survival"])
    assert_close(curves.incidence, 1 - curves.survival)


@pytest.mark.engines
@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_clustered_errors(lab, ties):
    model = cox(lab.durations(STACKED, subject="person"), ["x", "grp"], ties, strata="landmark")
    assert model.clustered
    assert_close(model.summary.se, R[ties]["clustered_se"])
    assert_close(model.tests.chisq[["likelihood_ratio", "score"]], [np.nan, R[ties]["clustered_score"]])


@pytest.mark.engines
def test_stratified_and_clustered_log_rank(lab):
    rows = STACKED
    assert_close(
        logrank(lab.durations(rows.assign(entry=0)), "grp", "landmark").chisq, R["logrank_stratified"]
    )
    assert_close(
        logrank(lab.durations(rows, subject="person"), "grp", "landmark").chisq, R["logrank_clustered"]
    )


def test_incidence_among_competing_events(lab):
    model = cox(lab.reference("competing"), ["x", "z"], "breslow")
    curves = model.curves(pd.DataFrame({"x": [-1, 1], "z": [0, 1]}), [4, 12, 30])
    assert_close(curves.survival, R["competing_curves"]["survival"])
    assert_close(curves.incidence, R["competing_curves"]["incidence"])
