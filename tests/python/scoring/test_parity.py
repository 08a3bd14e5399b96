"""Stored scores are the model's risks for the rows that dbt builds, or there are none."""

import numpy as np
import pandas as pd
import pytest

import atrisk
from atrisk import AtriskError
from support import business
from support.business import LAGGED, TABLE

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::atrisk.AtriskWarning")]

EPHEMERAL = "{{ config(materialized='ephemeral') }}"
MODELS = business.BASE | {
    "wrapped": TABLE + "{{ usage_of(ref('monthly')) }}",
    "fleeting": EPHEMERAL + "{{ usage_of(ref('monthly')) }}",
    "through_ephemeral": TABLE + "select *, seats * seats as squared from {{ ref('fleeting') }}",
    "scaled": TABLE
    + """select spell_id, wrapped.seats, usage_sum_minutes_30d * {{ var('scale', 1) }} as minutes,
        date '{{ var('as_of', '2025-06-30') }}' is not null as dated from {{ ref('wrapped') }}""",
    "lagged": TABLE + LAGGED % "fleeting",
    "ranked": TABLE + "select spell_id, usage_count_30d - avg(usage_count_30d) over () as above"
    " from {{ ref('wrapped') }}",
    "daily": TABLE + "{{ month_ends('end') }}",
    "daily_usage": EPHEMERAL + "{{ usage_of(ref('daily')) }}",
    "daily_features": TABLE + LAGGED % "daily_usage",
}
# The feature models that cannot be computed for one day alone, and the column that shows it.
ACROSS_LANDMARKS = {"lagged": "usage_before", "ranked": "above"}
FEATURE_MODELS = ["wrapped", "through_ephemeral", "scaled", *ACROSS_LANDMARKS]


@pytest.fixture(scope="module")
def project(new_project):
    return new_project(business.files(MODELS))


def assert_stored_as_built(warehouse, study, name, model, features, day, customers):
    table = warehouse.table(f"{study}_scores")
    stored = warehouse.query(f"select * from {table} where model = '{name}' and scored_on = date '{day}'")
    assert sorted(stored["subject_id"]) == business.open_on(customers, day)
    rows = stored.merge(features, on="spell_id", validate="1:1")
    assert len(rows) == len(stored) and set(stored["model_id"]) == {model.card.id}
    np.testing.assert_allclose(rows["risk"], model.predict(rows), rtol=1e-9)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_stored_scores_equal_the_risks_of_built_rows(project, seed):
    rng = np.random.default_rng(seed)
    month_end = pd.Timestamp("2025-07-31") + pd.offsets.MonthEnd(rng.integers(0, 4))
    built, unbuilt = str(month_end.date()), str((month_end + pd.Timedelta(days=rng.integers(1, 27))).date())
    scale = [1, 100, 1.001][seed]
    variables = {"as_of": unbuilt, "scale": scale}
    with atrisk.connect(project, vars=variables) as warehouse:
        customers = business.load(warehouse, seed)
        warehouse.dbt("run")

    # Without the build's vars.
    with atrisk.connect(project) as warehouse:
        models, scored = {}, []
        for name in FEATURE_MODELS:
            study = warehouse.study("monthly", name)
            models[name] = study.fit()
            study.score(models[name], as_of=built, name=name)
            assert_stored_as_built(
                warehouse, "monthly", name, models[name], study.features(), built, customers
            )
            if column := (ACROSS_LANDMARKS | ({"scaled": "minutes"} if scale != 1 else {})).get(name):
                with pytest.raises(AtriskError, match=f"`{column}` differ .* align='end'"):
                    study.score(models[name], name=name)
            else:
                assert study.score(models[name], name=name).scored_on == unbuilt
                scored.append(name)

        daily = warehouse.study("daily")
        model = daily.fit(horizon=2)
        daily.score(model)
        assert_stored_as_built(warehouse, "daily", "hazard", model, daily.features(), unbuilt, customers)
        assert daily.features().query("spell_id.str.endswith(@unbuilt)")["usage_before"].notna().mean() > 0.7

    with atrisk.connect(project, vars=variables) as warehouse:
        warehouse.study("monthly", "scaled").score(models["scaled"], name="scaled")
    with atrisk.connect(project, vars=variables | {"start": "2024" + unbuilt[4:]}) as warehouse:
        warehouse.dbt("run", "--select", "monthly+")
        for name in {*scored, "scaled"}:
            features = warehouse.study("monthly", name).features()
            assert_stored_as_built(warehouse, "monthly", name, models[name], features, unbuilt, customers)
