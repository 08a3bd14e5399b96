"""Each metric against its definition, written out pair by pair, and each error against its derivative."""

import numpy as np
import pandas as pd
import pytest

from support.lab import assert_close

pytestmark = pytest.mark.engines

HORIZON = 6


def uncensored_before(rows, mass, time, censored):
    duration = rows.duration.to_numpy()
    factors = []
    for at in np.unique(duration[censored & (duration < time)]):
        lost = mass[censored & (duration == at)].sum()
        factors.append(1 - lost / (lost + mass[duration > at].sum()))
    return np.prod(factors)


def weights(rows, mass, horizon, strata):
    duration, censored = rows.duration.to_numpy(), rows.status.to_numpy() == 0
    cut, result = np.minimum(duration, horizon), np.zeros(len(rows))
    for stratum, time in set(zip(strata, cut, strict=True)):
        inside = strata == stratum
        known = inside & (cut == time) & (~censored | (duration >= horizon))
        result[known] = mass[known] / uncensored_before(rows, mass * inside, time, censored & inside)
    return result


def scores(rows, mass, risk, strata, horizon=HORIZON):
    """Brier score, AUC and event rate when spell i counts mass[i] times. No risk means the null model."""
    weight = weights(rows, mass, horizon, strata)
    event = (rows.status.to_numpy() == 1) & (rows.duration.to_numpy() <= horizon)
    rate = np.average(event, weights=weight)
    risk = np.full(len(rows), rate) if risk is None else np.asarray(risk)
    order = (np.sign(risk[:, None] - risk) + 1) / 2
    auc = np.average(order, weights=np.outer(weight * event, weight * ~event))
    return np.array([np.average((event - risk) ** 2, weights=weight), auc, rate])


def jackknife(estimate, clusters):
    members = [np.asarray(clusters == cluster) for cluster in np.unique(clusters)]
    at_one = estimate(np.ones(len(clusters)))
    influences = np.array([(estimate(1 + 1e-7 * member) - at_one) / 1e-7 for member in members])
    return at_one, np.sqrt((influences**2).sum(axis=0) * len(members) / (len(members) - 1))


@pytest.fixture(params=["independent", "clustered_in_strata"])
def setting(request, lab, sample):
    """The study, its options, and each spell's stratum and cluster."""
    if request.param == "independent":
        return lab.durations(sample), {}, np.zeros(len(sample)), sample.subject_id
    return (
        lab.durations(sample, subject="person"),
        {"weights_by": "stratum"},
        sample.stratum.to_numpy(),
        sample.person,
    )


@pytest.mark.spark_short
def test_evaluate(setting, sample, predict):
    study, options, strata, clusters = setting
    row = study.evaluate(predict(sample.good, HORIZON), **options)
    estimates, errors = jackknife(lambda mass: scores(sample, mass, sample.good, strata), clusters)
    assert_close(row[["brier", "auc", "event_rate"]], estimates)
    assert_close(row[["brier_se", "auc_se"]], errors[:2], 1e-7)


@pytest.mark.spark_short
def test_models_are_compared_under_spark_s_default_optimizer(lab, predict, request):
    if lab.warehouse.engine != "spark":
        pytest.skip("for Spark")
    # The other tests plan faster without it.
    inferring = "set spark.sql.constraintPropagation.enabled = "
    lab.warehouse.execute(inferring + "true")
    request.addfinalizer(lambda: lab.warehouse.execute(inferring + "false"))
    predictions = pd.concat([predict([0.9, 0.6, 0.2], 2, "good"), predict([0.5, 0.5, 0.5], 2, "flat")])
    rows = lab.durations("1e 2e 3c").compare_models(predictions, reference="flat")
    compared = rows[rows.reference == "flat"]
    assert_close(compared[["brier_difference", "auc_difference"]], [0.07 - 0.25, 0.5])


def test_differences_use_the_spells_that_both_models_scored(setting, sample, predict):
    study, options, strata, clusters = setting
    predictions = pd.concat(
        [predict(sample.good, HORIZON, "good"), predict(sample.poor[:100], HORIZON, "poor")]
    )
    rows = study.compare_models(predictions, **options).set_index(["model", "reference"])
    assert list(rows.n) == [120, 100, 100, 100]
    assert rows.note["good", "poor"].endswith("no usable risk for them: 20.")
    for reference, n, rival in [("poor", 100, sample.poor[:100]), ("null model", 120, None)]:

        def difference(mass, n=n, rival=rival):
            return np.subtract(
                *(scores(sample[:n], mass, risk, strata[:n]) for risk in (sample.good[:n], rival))
            )

        estimates, errors = jackknife(difference, clusters[:n])
        row = rows.loc["good", reference]
        assert_close(row[["brier_difference", "auc_difference"]], estimates[:2])
        assert_close(row[["brier_difference_se", "auc_difference_se"]], errors[:2], 1e-7)
    assert_close(rows.auc_difference["poor", "good"], -rows.auc_difference["good", "poor"])


def test_calibration(setting, sample, predict):
    study, options, strata, clusters = setting
    rows = study.calibration(predict(sample.good, HORIZON), bins=2, **options)
    bins = 1 + np.floor(2 * (sample.good.rank() - 0.5) / len(sample))
    assert list(rows.bin) == [1, 2]
    for row in rows.itertuples():
        inside = (bins == row.bin).to_numpy()
        part = sample[inside]
        rate, error = jackknife(
            lambda mass, part=part, inside=inside: scores(part, mass, None, strata[inside])[2],
            clusters[inside],
        )
        assert_close(
            [row.n, row.mean_risk, row.event_rate, row.std_err],
            [len(part), part.good.mean(), rate, error],
            1e-7,
        )


def test_integrated_brier(setting, sample, predict):
    study, options, strata, clusters = setting
    risks = {horizon: sample.good * horizon / 7 for horizon in (1, 2, 6)}
    row = study.integrated_brier(
        pd.concat(predict(risk, horizon) for horizon, risk in risks.items()), **options
    )

    def integrals(mass):
        at = np.array([scores(sample, mass, risk, strata, horizon) for horizon, risk in risks.items()])
        return np.trapezoid([at[:, 0], at[:, 2] * (1 - at[:, 2])], list(risks)) / 5

    estimates, errors = jackknife(integrals, clusters)
    assert_close(row[["integrated_brier", "integrated_brier_null", "std_err"]], [*estimates, errors[0]], 1e-7)
    assert_close(row[["first_horizon", "last_horizon", "n_horizons"]], [1, 6, 3])


@pytest.mark.parametrize("risk", ["good", "poor"])
def test_concordance_with_late_entrants_and_strata(lab, sample, predict, risk):
    sample["entry"] = np.where(sample.index % 4 == 0, np.floor(sample.duration / 2), 0)
    row = lab.durations(sample).concordance(predict(sample[risk], HORIZON), weights_by="stratum")

    entry, duration, strata, risks = (
        sample[name].to_numpy() for name in ["entry", "duration", "stratum", risk]
    )
    event, time = sample.status.to_numpy() == 1, duration[:, None]
    pairs = (
        event[:, None] & ((entry < time) | (entry == 0)) & ((duration > time) | ((duration == time) & ~event))
    )
    curves = [(strata == stratum) & (entry == 0) for stratum in (0, 1)]
    uncensored = np.array(
        [
            [uncensored_before(sample, 1.0 * inside, min(at, HORIZON), ~event & inside) for inside in curves]
            for at in duration
        ]
    )[:, strata]
    early = pairs & (time <= HORIZON)
    uno = early * np.outer(entry == 0, entry == 0) / (np.diag(uncensored)[:, None] * uncensored)
    order = (np.sign(risks[:, None] - risks) + 1) / 2
    assert_close(
        row[["n_pairs", "harrell_c", "harrell_c_to_horizon", "uno_c"]],
        [pairs.sum(), *(np.average(order, weights=weight) for weight in (pairs, early, uno))],
    )
    assert row.note[0] == f"Late entrants left out of uno_c: {(entry > 0).sum()}."


@pytest.mark.parametrize(("times_per_unit", "digits"), [(1, 9), (300, 9), (300, 1)])
def test_concordance_with_few_or_many_times_and_risks(lab, predict, times_per_unit, digits):
    random, n = np.random.default_rng(0), 5000
    risks, event = random.random(n).round(digits), random.random(n) < 0.6
    duration = np.ceil(random.exponential(4 - 3 * risks) * times_per_unit) / times_per_unit
    entry = np.where(random.random(n) < 0.1, np.floor(duration / 2), 0)
    rows = pd.DataFrame({"subject_id": range(n), "entry": entry, "duration": duration, "status": 1 * event})
    pairs = concordant = 0
    for time in np.unique(duration):
        ended = event & (duration == time)
        others = np.sort(risks[(entry < time) & (duration >= time) & ~ended])
        pairs += ended.sum() * len(others)
        concordant += sum(np.searchsorted(others, risks[ended], side).sum() for side in ("left", "right")) / 2
    row = lab.durations(rows).concordance(predict(risks, HORIZON))
    assert_close(row[["n_pairs", "harrell_c"]], [pairs, concordant / pairs])


def test_lift_is_read_off_the_weighted_gains_curve(lab, sample, predict):
    top = [0.01, 0.1, 0.37, 1]
    rows = lab.durations(sample).lift(predict(sample.good, HORIZON), top=top, weights_by="stratum")
    weight = weights(sample, np.ones(len(sample)), HORIZON, sample.stratum.to_numpy())
    events = weight * ((sample.status == 1) & (sample.duration <= HORIZON))
    gains = pd.DataFrame({"spells": weight, "events": events}).groupby(-sample.good).sum().cumsum()
    capture = np.interp(top, [0, *gains.spells / weight.sum()], [0, *gains.events / events.sum()])
    assert_close(rows.capture, capture)
    assert_close(rows.lift, capture / top)
    assert_close(rows.event_rate, capture / top * events.sum() / weight.sum())


def test_given_weights_replace_the_curve_and_count_as_fixed(lab, sample, predict):
    weight = weights(sample, np.ones(len(sample)), HORIZON, sample.stratum.to_numpy())
    event = (sample.status == 1) & (sample.duration <= HORIZON)
    predictions = predict(sample.good, HORIZON).assign(w=np.where(weight > 0, weight, np.nan))
    for clusters, options in [(sample.subject_id, {}), (sample.person, {"subject": "person"})]:
        row = lab.durations(sample, **options).evaluate(predictions, censoring_weight="w")
        expected = jackknife(
            lambda mass: np.average((event - sample.good) ** 2, weights=mass * weight), clusters
        )
        assert_close(row[["brier", "brier_se"]], expected, 1e-7)


def test_running_totals_by_bucket_equal_a_plain_running_sum(lab):
    """The form that Spark uses, on whichever engine is under test."""
    random = np.random.default_rng(0)
    levels = np.r_[0, 1e-320, 1, random.random(300) ** 9, 0.5 + random.random(300) / 300]
    rows = pd.DataFrame(
        {"cell": np.arange(len(levels)) % 2, "level": levels, "events": random.random(len(levels))}
    )
    table = lab.table(rows)
    totals = lab.warehouse.macro("spark___running_totals", table, ["cell"], "level", ["events"])
    assert_close(
        totals.sort_values("level").events_so_far, rows.sort_values("level").groupby("cell").events.cumsum()
    )
