"""Data on which a fit once gave a wrong risk, or none."""

import numpy as np
import pandas as pd
import pytest

from atrisk import AtriskWarning
from atrisk._study import Study

pytestmark = pytest.mark.filterwarnings("ignore::atrisk.AtriskWarning")


@pytest.mark.parametrize("censoring", ["auto", "marginal"])
def test_boosted_ipcw_on_landmarks_is_unbiased(lab, censoring):
    rng, n = np.random.default_rng(0), 4000
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60, n), "D")
    end = start + pd.to_timedelta(np.ceil(rng.exponential(1500, n)), "D")
    rows = lab.table({"id": range(n), "start": start, "stop": end})
    spells = lab.build("spells", rows, "id", "start", "stop", "2025-06-30")
    study = lab.study("landmarks", spells, "1 month", "2024-03-31")
    model = study.fit("ipcw", 180, "boosted", censoring=censoring)
    latest = study.features().nlargest(5000, "tenure")
    assert model.predict(latest).mean() == pytest.approx(-np.expm1(-180 / 1500), abs=0.012)


def test_ipcw_leaves_out_a_region_that_shows_only_events(study_of):
    rng, n = np.random.default_rng(0), 8000
    x, time = rng.uniform(-1, 1, n), rng.exponential(30, n)
    lost = np.where(abs(x) < 0.2, rng.uniform(0, 10, n), 99)
    rows = pd.DataFrame(
        {"subject_id": range(n), "duration": np.minimum(time, lost), "outcome": (time < lost) * 1, "x": x}
    )
    risks = study_of(rows).fit("ipcw", 12, "boosted").predict(rows)
    assert risks[abs(x) < 0.15].mean() == pytest.approx(-np.expm1(-12 / 30), abs=0.08)


@pytest.mark.parametrize("estimator", ["linear", "boosted"])
@pytest.mark.parametrize(("unit", "month"), [("month", 1), ("year", 1 / 12), ("day", 365 / 12)])
def test_a_renewal_is_a_risk_on_its_own_day(lab, estimator, unit, month):
    rng, n = np.random.default_rng(0), 6000
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D")
    renewal, early = (
        start + pd.DateOffset(years=1),
        start + pd.to_timedelta(rng.exponential(20000, n).clip(1, 9000), "D"),
    )
    end = np.where((rng.random(n) < 0.35) & (renewal < early), renewal, early)
    rows = lab.table({"id": range(n), "start": start, "stop": end, "x": rng.normal(size=n)})
    study = lab.study("spells", rows, "id", "start", "stop", "2023-12-31", unit, keep=["x"])
    model = study.fit("hazard", 15 * month, estimator)
    risks = [
        model.predict(study.features(), month, (12 - weeks * 7 / 30.4) * month).mean() for weeks in (1, 5, -1)
    ]
    assert risks == pytest.approx([0.35, 0, 0], abs=0.025)


@pytest.mark.slow
def test_a_nearly_certain_competing_cause(study_of):
    rng, n = np.random.default_rng(0), 30_000
    months_left, x = rng.integers(1, 61, n), rng.normal(size=n)
    time = np.ceil(rng.exponential(300 * np.exp(-x / 2)))
    outcome = np.where(time <= months_left, 1, 2)
    rows = pd.DataFrame(
        {"subject_id": range(n), "duration": np.minimum(time, months_left), "outcome": outcome}
    )
    rows = rows.assign(x=x, months_left=months_left)
    truth = -np.expm1(-months_left / 300 * np.exp(x / 2))
    assert np.abs(study_of(rows).fit("hazard", 60).predict(rows) - truth).mean() < 0.005


@pytest.mark.parametrize("estimator", ["linear", "boosted"])
@pytest.mark.parametrize("construction", ["hazard", "ipcw"])
def test_the_largest_floats_give_risks(study_of, mixed_rows, construction, estimator):
    rows = mixed_rows[:400].assign(huge=np.resize([1.79e308, -1.79e308, 1, 5e-324], 400))
    rows["skewed"] = np.where(np.arange(400) < 3, 1.79e308, 1e-9 * (1 + np.arange(400)))
    study = study_of(rows)
    assert np.isfinite(study.fit(construction, 6, estimator).predict(rows)).all()


def test_a_feature_with_a_reserved_name_is_named(lab, study_of, mixed_rows):
    study = study_of(mixed_rows.assign(label=mixed_rows["x"]))
    with pytest.warns(AtriskWarning, match="`label` is left out"):
        study.fit("hazard", 6)
    features = lab.table(f"select spell_id, x, x as unit from {study.relation}")
    with pytest.warns(AtriskWarning, match="`unit` is left out"):
        Study(lab.warehouse, "study", study.relation, "features", features).fit("hazard", 6)
