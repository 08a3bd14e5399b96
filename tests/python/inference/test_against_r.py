import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from atrisk.inference import cox, logrank
from support import reference
from support.lab import assert_close

R = json.loads(Path(__file__).with_name("r_values.json").read_text())


def stacked_landmarks():
    """The rows that r_values.R builds."""
    rows = reference.data("pbcseq_asof").rename(columns={"subject_id": "patient"})
    duration = np.ceil(rows.remaining / 90)
    return rows[["patient", "landmark", "status", "bili"]].assign(
        subject_id=np.arange(len(rows)),
        duration=duration,
        entry=np.where(rows.patient % 3 == 0, duration // 2, 0),
        band=np.select([rows.albumin > 3.6, rows.albumin > 3.2], ["c", "b"], "a"),
    )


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
    model = cox(lab.durations(stacked_landmarks()), ["bili", "band"], ties, strata="landmark")
    assert list(model.summary.index) == ["bili", "band=b", "band=c"]
    assert_close(model.summary.coef, R[ties]["coef"])
    assert_close(model.summary.se, R[ties]["se"])
    for transform, chisq in R[ties]["zph"].items():
        assert_close(model.proportional_hazards(transform).chisq, chisq)
    assert list(model.proportional_hazards().df) == [1, 2, 3]


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_curves_in_a_stratum(lab, ties):
    model = cox(lab.durations(stacked_landmarks(), competing={}), ["bili", "band"], ties, strata="landmark")
    curves = model.curves(pd.DataFrame({"bili": [1, 4], "band": ["a", "c"], "landmark": 730}), [4, 12, 30])
    assert list(curves.index) == [0, 0, 0, 1, 1, 1]
    assert_close(curves.survival, R[ties]["survival"])
    assert_close(curves.incidence, 1 - curves.survival)


@pytest.mark.engines
@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_clustered_errors(lab, ties):
    model = cox(
        lab.durations(stacked_landmarks(), subject="patient"), ["bili", "band"], ties, strata="landmark"
    )
    assert model.clustered
    assert_close(model.summary.se, R[ties]["clustered_se"])
    assert_close(model.tests.chisq[["likelihood_ratio", "score"]], [np.nan, R[ties]["clustered_score"]])


@pytest.mark.engines
def test_stratified_and_clustered_log_rank(lab):
    rows = stacked_landmarks()
    assert_close(
        logrank(lab.durations(rows.assign(entry=0)), "band", "landmark").chisq, R["logrank_stratified"]
    )
    assert_close(
        logrank(lab.durations(rows, subject="patient"), "band", "landmark").chisq, R["logrank_clustered"]
    )


def test_incidence_among_competing_events(lab):
    model = cox(lab.reference("mgus2"), ["age", "male"], "breslow")
    curves = model.curves(pd.DataFrame({"age": [60, 80], "male": [0, 1]}), [12, 120, 240])
    assert_close(curves.survival, R["mgus2"]["survival"])
    assert_close(curves.incidence, R["mgus2"]["incidence"])
