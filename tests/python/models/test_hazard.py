import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import LogisticRegression

from atrisk._models import cloglog
from atrisk._models.cloglog import RIDGE, fit_cloglog
from atrisk._models.hazard import BuiltInHazard, HazardCurve
from atrisk._models.hazard_fitting import fit_hazard_curve
from atrisk._models.periods import Periods
from atrisk._models.spans import Spans


def spans_of(last, ended, first=None, last_weight=None):
    ones = np.ones(len(last), dtype=int)
    return Spans(
        ones if first is None else np.array(first),
        np.array(last),
        ones * 1.0 if last_weight is None else np.array(last_weight),
        np.array(ended, dtype=bool),
        ones * 1.0,
    )


def random_spans(seed, n, periods):
    """Delayed entry, dropout in mid-period and events, from a true complementary log-log hazard."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(n, 3))
    first = rng.integers(1, periods, n)
    event = first - 1 + rng.exponential(4 * np.exp(-matrix @ [0.7, -0.4, 0]))
    censored = np.minimum(first - 1 + rng.exponential(8, n), periods)
    ended, last = event <= censored, np.ceil(np.minimum(event, censored)).astype(int)
    return matrix, Spans(first, last, np.where(ended, 1, censored - last + 1), ended, np.ones(n))


def curve(spans_by_cause, periods, matrix=None, estimator="linear"):
    n = len(spans_by_cause[0])
    matrix = np.empty((n, 0)) if matrix is None else matrix
    fitted = fit_hazard_curve(estimator, matrix, spans_by_cause, np.arange(n), Periods(periods, 1.0, periods))
    return fitted.chances(matrix, np.zeros(n), np.tile(np.arange(1.0, periods + 1), (n, 1))).risk


@pytest.mark.parametrize("seed", range(3))
def test_one_term_per_spell_maximises_the_likelihood_of_the_expanded_rows(seed):
    matrix, spans = random_spans(seed, 300, 5)
    spell, period, event, weight = spans.expand()

    def loss(parameters):
        rate = np.exp(parameters[period - 1] + matrix[spell] @ parameters[5:])
        terms = np.where(event, np.log(-np.expm1(-rate)), -rate)
        return RIDGE * (parameters[5:] ** 2).sum() / 2 - weight @ terms

    best = optimize.minimize(loss, np.zeros(8), jac="3-point", tol=1e-9).x
    fit = fit_cloglog(matrix, spans, 5)
    assert np.r_[np.log(fit.baseline), fit.coef] == pytest.approx(best, abs=1e-6)


def test_starting_from_a_sample_ends_at_the_same_fit(monkeypatch):
    matrix, spans = random_spans(0, 4000, 5)
    cold = fit_cloglog(matrix, spans, 5)
    monkeypatch.setattr(cloglog, "_WARM_START_SPELLS", 1000)
    warm = fit_cloglog(matrix, spans, 5)
    assert warm.coef == pytest.approx(cold.coef, abs=1e-6)
    assert warm.baseline == pytest.approx(cold.baseline, abs=1e-6)


def test_tied_competing_events_give_the_aalen_johansen_incidence():
    event = spans_of([1, 1, 2, 3], [1, 0, 1, 0])
    competing = event.for_next_cause(np.array([False, True, False, False]))
    assert curve([event, competing], 3)[0] == pytest.approx([0.25, 0.5, 0.5])


def test_an_entry_at_the_time_of_an_event_is_not_at_risk_for_it():
    assert curve([spans_of([2, 4, 5], [1, 0, 0], first=[1, 1, 3])], 5)[0, 1] == pytest.approx(0.5)


def test_a_dropout_counts_for_the_fraction_that_was_observed():
    spans = spans_of([1, 1, 1], [1, 0, 0], last_weight=[1, 0.5, 1])
    assert curve([spans], 1)[0] == pytest.approx([1 / 2.5])


@pytest.mark.parametrize("estimator", ["linear", "boosted", LogisticRegression()])
def test_hazard_is_zero_without_events_and_one_without_survivors(estimator):
    risks = curve([spans_of([2, 2, 4, 4], [1, 1, 1, 1])], 4, np.array([[0.0], [1], [0], [1]]), estimator)
    assert risks == pytest.approx(np.tile([0, 0.5, 0.5, 1], (4, 1)), abs=1e-3)
    assert (risks[:, 0] == 0).all()
    assert (risks[:, 1] == risks[:, 2]).all()


def test_a_separating_feature_and_its_copy_give_finite_risks_on_the_right_sides():
    x = np.repeat([-1.0, 1.0], 200)
    risks = curve([spans_of(np.where(x > 0, 1, 3), x > 0)], 3, np.column_stack([x, x]))[:, -1]
    assert 0 < risks[0] < 0.01
    assert 0.99 < risks[-1] <= 1


def test_an_extreme_outlier_does_not_stop_convergence():
    matrix, spans = random_spans(1, 2000, 5)
    matrix[:, 2] = 0
    matrix[np.flatnonzero(spans.ended)[0], 2] = 2000**0.5
    assert fit_cloglog(matrix, spans, 5).coef[:2] == pytest.approx([0.7, -0.4], abs=0.1)


@pytest.mark.parametrize("other_causes", [[], [[BuiltInHazard(np.zeros(3), np.empty(0))]]])
def test_risk_after_survival_uses_the_part_of_each_period_that_lies_ahead(other_causes):
    parts = [BuiltInHazard(np.array(baseline), np.empty(0)) for baseline in ([0.1, 0.2, 0], [0, 0, 0.4])]
    fitted = HazardCurve([parts, *other_causes], width=2.0)
    risks = fitted.chances(np.empty((2, 0)), np.array([0.0, 1.5]), np.array([[3.0], [4.5]])).risk
    assert risks[:, 0] == pytest.approx(1 - np.exp([-(0.1 + 0.1), -(0.025 + 0.2 + 0.1)]))
