import numpy as np
import pytest

from atrisk._inference import estimation
from atrisk._inference.log_rank import compare_groups
from atrisk._inference.partial_likelihood import PartialLikelihood
from atrisk._inference.risk_sets import RiskSets
from support.lab import assert_close, exits

pytestmark = pytest.mark.filterwarnings("error")


def by_definition(outcomes, x, coef, ties, time_weight):
    """The log likelihood, score residuals and information, one event at a time."""
    risk, loglik, residuals, information = np.exp(x @ coef), 0.0, np.zeros_like(x), 0.0
    is_event = outcomes.cause == 1
    for stratum, time in set(zip(outcomes.stratum[is_event], outcomes.duration[is_event], strict=True)):
        entered = (outcomes.entry < time) | (outcomes.entry == 0)
        at_risk = (outcomes.stratum == stratum) & entered & (outcomes.duration >= time)
        struck = at_risk & is_event & (outcomes.duration == time)
        for index in range(struck.sum()):
            weight = risk * (at_risk - (ties == "efron") * struck * index / struck.sum())
            share, observed = weight / weight.sum(), struck / struck.sum()
            deviation = x - share @ x
            loglik += observed @ np.log(risk) - np.log(weight.sum())
            residuals += time_weight(time) * (observed - share)[:, None] * deviation
            information += time_weight(time) * (deviation.T * share) @ deviation
    return loglik, residuals, information


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize(("n_strata", "step"), [(1, 5), (1, 0.01), (4, 1), (150, 10)])
def test_running_totals_equal_the_definition(simulate, sample_of, ties, n_strata, step):
    rows = simulate(400, competing=True)
    rows = rows.assign(duration=rows.duration // step, site=rows.index % n_strata)
    rows["entry"] = np.where(rows.index % 7 < 3, rows.duration // 2, 0)
    spells = sample_of(rows).stratified(["site"])
    x, coef, sets = (
        rows[["x", "z"]].to_numpy()[spells.order],
        np.array([0.7, -0.2]),
        RiskSets(spells.outcomes),
    )
    point = PartialLikelihood(sets, x, ties).at(coef)
    loglik, residuals, information = by_definition(spells.outcomes, x, coef, ties, np.cos)
    assert_close(point.loglik, loglik)
    assert_close(point.score_residuals(np.cos(sets.time)), residuals)
    assert_close(point.score(np.cos(sets.time)), residuals.sum(axis=0))
    assert_close(point.information(np.cos(sets.time)), information)


def test_closed_form(fit):
    # The likelihood is r/(2r + 1) * 1/(r + 1), which is greatest at r = 1/sqrt(2).
    model = fit(exits("3c 1e 2e", x=[1, 1, 0]), ["x"])
    assert_close(model.summary.hazard_ratio, [2**-0.5])


def test_units_and_offsets_of_a_covariate_do_not_matter(fit, simulate):
    rows = simulate(500)
    plain, scaled = (
        fit(rows, ["x", "z"]),
        fit(rows.assign(x=rows.x * 1e9 + 1e13, z=rows.z * 1e-9), ["x", "z"]),
    )
    assert_close(scaled.summary.z, plain.summary.z)
    assert_close(scaled.proportional_hazards(), plain.proportional_hazards())


def test_a_stratum_with_vast_risks_does_not_disturb_the_others(fit, simulate):
    rows = simulate(600).assign(site=lambda rows: rows.index % 3)
    shifted = rows.assign(x=rows.x + 200 * (rows.site == 1))
    expected = fit(rows, ["x", "z"], strata=["site"]).summary[["coef", "se"]]
    assert_close(fit(shifted, ["x", "z"], strata=["site"]).summary[["coef", "se"]], expected)


def test_redundant_columns_cost_the_others_nothing(fit, simulate):
    rows = simulate(500).assign(
        flat=0.1, both=lambda rows: 3 * rows.x - rows.z, site=lambda rows: rows.index % 2
    )
    rows["by_site"] = rows.site * 7.3
    summary = fit(rows, ["flat", "x", "z", "both", "by_site"], strata=["site"]).summary
    assert summary.note.dropna().to_dict() == {
        "flat": estimation.CONSTANT,
        "both": estimation.COLLINEAR,
        "by_site": estimation.CONSTANT,
    }
    assert summary.loc[["flat", "both", "by_site"], ["coef", "se", "p", "risk"]].isna().all(axis=None)
    expected = fit(rows, ["x", "z"], strata=["site"]).summary
    assert_close(summary.loc[["x", "z"], ["coef", "se", "risk"]], expected[["coef", "se", "risk"]])


def test_nothing_to_estimate_still_gives_the_baseline(fit):
    rows = exits("1e 2e 3c", x=5)
    model = fit(rows, ["x"])
    assert model.tests.chisq.isna().all()
    assert model.proportional_hazards().chisq.isna().all()
    assert_close(model.predict(rows[:1], 2), [1 - np.exp(-1 / 3 - 1 / 2)])


def test_a_group_without_events_is_not_estimable_and_the_rest_reach_their_limit(fit, simulate):
    rows = simulate(500).assign(spared=lambda rows: (rows.status == 0) & (rows.index % 3 == 0))
    model, without = fit(rows, ["x", "spared"]), fit(rows[~rows.spared], ["x"])
    assert model.summary.note["spared"] == estimation.INFINITE
    assert model.summary.loc["spared", ["coef", "se", "hazard_ratio", "p"]].isna().all()
    assert_close(model.summary.loc["x", ["coef", "se"]], without.summary[["coef", "se"]])
    assert np.isnan(model.tests.chisq["wald"])


def test_a_covariate_that_orders_the_events_is_left_out(fit, simulate):
    rows = simulate(500).assign(leak=lambda rows: -rows.duration)
    summary = fit(rows, ["x", "leak"]).summary
    assert summary.note["leak"] == estimation.UNBOUNDED
    assert_close(summary.coef, [fit(rows, ["x"]).summary.coef["x"], np.nan])


def test_a_rare_and_very_strong_covariate_is_estimated(fit, simulate):
    rows = simulate(5000).sort_values("duration", ignore_index=True).assign(status=1)
    rows["rare"] = rows.index.isin([0, 1, 3])
    # Three of the first four events; the likelihood is written out here and searched.
    coef = np.linspace(5, 12, 70_001)
    r = np.exp(coef)
    loglik = 3 * coef - np.log((3 * r + 4997) * (2 * r + 4997) * (r + 4997) * (r + 4996))
    assert_close(fit(rows, ["rare"]).summary.coef, [coef[loglik.argmax()]], 1e-4)


@pytest.mark.parametrize("n_strata", [1, 500])
def test_starting_from_a_pilot_fit_changes_nothing(fit, simulate, monkeypatch, n_strata):
    rows = simulate(4000).assign(site=lambda rows: rows.index % n_strata, rare=lambda rows: rows.index < 12)
    expected = fit(rows, ["x", "z", "rare"], strata=["site"]).summary[["coef", "se"]]
    monkeypatch.setattr(estimation, "PILOT_SPELLS", 500)
    assert_close(fit(rows, ["x", "z", "rare"], strata=["site"]).summary[["coef", "se"]], expected)


def test_an_outlier_that_the_pilot_misses_changes_nothing(fit, simulate, monkeypatch):
    rows = simulate(4000).sort_values("duration", ignore_index=True)
    rows.loc[3999, "x"] = 400
    expected = fit(rows, ["x", "z"]).summary[["coef", "se"]]
    monkeypatch.setattr(estimation, "PILOT_SPELLS", 500)
    assert expected.notna().all(axis=None)
    assert_close(fit(rows, ["x", "z"]).summary[["coef", "se"]], expected)


def test_copying_every_subject_adds_no_evidence(fit, simulate):
    rows = simulate(200)
    twice, five_times = (fit(rows.loc[rows.index.repeat(k)], ["x", "z"], ties="breslow") for k in (2, 5))
    assert_close(five_times.summary[["coef", "se"]], twice.summary[["coef", "se"]])
    assert_close(five_times.proportional_hazards(), twice.proportional_hazards())
    assert_close(five_times.tests, twice.tests)


def test_too_few_subjects_have_no_errors(fit):
    model = fit(exits("1e 2e 3e 4c", x=[1, 0, 1, 0]).assign(subject_id=7), ["x"])
    assert model.summary.coef.notna().all()
    assert model.summary.se.isna().all()
    assert model.tests.chisq.isna().all()
    assert model.proportional_hazards().chisq.isna().all()


def test_clustered_tests_keep_their_level_on_stacked_landmarks(fit, simulate, sample_of):
    """Each subject restarts at every whole time. `noise` has no effect, and that of x is proportional."""
    rejected = []
    for seed in range(80):
        subjects = simulate(600, seed).assign(noise=lambda rows: rows.index % 2)
        rows = subjects.loc[subjects.index.repeat(np.ceil(subjects.duration).astype(int))]
        rows = rows.assign(duration=rows.duration - rows.groupby(level=0).cumcount())
        model, as_if_independent = (
            fit(rows, ["x", "z"], horizon=0),
            rows.assign(subject_id=np.arange(len(rows))),
        )
        rejected.append(
            [
                abs(model.summary.coef["x"] - 0.5) > 1.96 * model.summary.se["x"],
                model.proportional_hazards().p["x"] < 0.05,
                compare_groups(sample_of(rows), ["noise"], []).p < 0.05,
                compare_groups(sample_of(as_if_independent), ["noise"], []).p < 0.05,
            ]
        )
    *clustered, unclustered = np.mean(rejected, axis=0)
    assert 0 < min(clustered) <= max(clustered) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / len(rejected))
    assert unclustered > 0.4
