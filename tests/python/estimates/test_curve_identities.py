"""Seeded samples with ties, competing events and dropout, against identities and brute force."""

import numpy as np
import pandas as pd
import pytest

from support.lab import assert_close

pytestmark = pytest.mark.engines


def sample(seed, n=60, late_entry=False):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "subject_id": range(n),
            "person": rng.integers(0, n // 3, n),
            "duration": rng.integers(0, 9, n).astype(float),
            "status": rng.choice([0, 1, 2], n, p=[0.35, 0.45, 0.2]),
            "plan": rng.choice(["a", "b"], n),
        }
    )
    rows.loc[:3, ["duration", "status", "plan"]] = [[9, 0, plan] for plan in "abab"]
    entry = np.floor(rows.duration * rng.random(n)) * (rng.random(n) < 0.4) if late_entry else 0.0
    return rows.assign(entry=entry)


def weighted_curves(rows, weights):
    """Survival and incidence at times 0 to 8, under case weights."""
    survival, incidence, curves = 1.0, 0.0, []
    for time in range(9):
        at_risk = weights[((rows.entry < time) | (rows.entry == 0)) & (rows.duration >= time)].sum()
        events, competing = (
            weights[(rows.duration == time) & (rows.status == cause)].sum() for cause in (1, 2)
        )
        incidence += survival * events / at_risk
        survival *= 1 - (events + competing) / at_risk
        curves.append((survival, incidence))
    return np.array(curves)


def jackknife(rows, estimator):
    """The standard error from each person's derivative, taken with a complex step."""
    slopes = [
        estimator(1 + 1e-20j * (rows.person == person).to_numpy()).imag / 1e-20 for person in set(rows.person)
    ]
    return np.sqrt(np.square(slopes).sum(axis=0))


@pytest.mark.parametrize(("seed", "late_entry"), [(1, False), (2, True)])
def test_clustered_errors_equal_the_jackknife_by_subject(lab, seed, late_entry):
    rows = sample(seed, late_entry=late_entry)
    study, times = lab.durations(rows, subject="person"), list(range(9))
    expected = jackknife(rows, lambda weights: weighted_curves(rows, weights))
    assert_close(study.kaplan_meier(times=times).std_err, expected[:, 0], 1e-7)
    assert_close(
        study.cumulative_incidence(times=times).query("cause == 'event'").std_err, expected[:, 1], 1e-7
    )

    def rmst(weights):
        return weighted_curves(rows, weights)[:6, 0].sum()

    assert_close(study.survival_summary(6).rmst_se, jackknife(rows, rmst))

    def contrasts(weights):
        a, b = (weighted_curves(rows, weights * (rows.plan == plan).to_numpy())[:, 0] for plan in "ab")
        return np.array([b[:6].sum() - a[:6].sum(), b[:6].sum() / a[:6].sum(), b[6] - a[6]])

    compared = study.compare_groups("plan", tau=6, reference="a")
    assert_close(compared.estimate, contrasts(np.ones(len(rows))))
    assert_close(compared.std_err, jackknife(rows, contrasts))


def test_clustering_subjects_with_one_spell_gives_greenwood(lab):
    rows = sample(3)
    plain, clustered = lab.durations(rows), lab.durations(rows, subject="subject_id")
    assert_close(clustered.kaplan_meier().std_err, plain.kaplan_meier().std_err)


@pytest.mark.parametrize("seed", [4, 5])
def test_weights_reproduce_the_curves(lab, seed):
    study, times = lab.durations(sample(seed)), [1, 4, 8]
    for strata in ([], ["plan"]):
        labels = study.labels(times, weights_by=strata)
        rates = (labels.ipcw_weight * labels.ipcw_label.fillna(0)).groupby(labels.horizon).mean()
        curve = (
            study.weighted_kaplan_meier(strata, times=times) if strata else study.kaplan_meier(times=times)
        )
        assert_close(rates, curve.incidence, 1e-12)


def test_errors_of_the_weighted_curve_equal_the_jackknife(lab):
    rows = sample(6).assign(person=lambda frame: frame.subject_id)

    def averaged(weights):
        parts = [weights * (rows.plan == plan).to_numpy() for plan in "ab"]
        return sum(part.sum() * weighted_curves(rows, part)[:, 0] for part in parts) / weights.sum()

    curve = lab.durations(rows).weighted_kaplan_meier("plan", times=list(range(9)))
    assert_close(curve.survival, averaged(np.ones(len(rows))))
    assert_close(curve.std_err, jackknife(rows, averaged), 1e-7)


def test_sensitivity_is_ordered_and_passes_through_kaplan_meier(lab):
    study = lab.durations(sample(7, late_entry=True))
    scenarios, curve = study.dropout_sensitivity(), study.kaplan_meier()
    independent = scenarios[scenarios.scenario == "independent"]
    assert_close(independent[["survival", "incidence"]], curve[["survival", "incidence"]], 1e-12)
    assert_close(independent.rmst.iloc[-1], study.survival_summary(9).rmst, 1e-12)
    assert (scenarios.groupby("time").survival.diff().dropna() <= 1e-12).all()
