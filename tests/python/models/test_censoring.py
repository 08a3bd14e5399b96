import numpy as np
import pandas as pd
import pytest

from atrisk._models.fitting import Recipe, fit_model


def spells_with_dropout(n, dropout_effect):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    event, dropout = rng.exponential(15 * np.exp(-x)), rng.exponential(12 * np.exp(-dropout_effect * x))
    rows = pd.DataFrame({"subject_id": range(n), "duration": np.minimum(event, dropout), "x": x})
    rows = rows.assign(outcome=(event <= dropout).astype(int), followup=rng.uniform(0, 36, n))
    return rows, -np.expm1(-12 / 15 * np.exp(x))


@pytest.mark.parametrize("construction", ["ipcw", "fixed_horizon"])
def test_dropout_that_depends_on_features_is_found_and_corrected(study_of, construction):
    rows, truth = spells_with_dropout(30_000, 1)
    study = study_of(rows)
    bias = {
        censoring: fit_model(study, Recipe(construction, 12, censoring=censoring)).predict(rows).mean()
        - truth.mean()
        for censoring in ("auto", "marginal")
    }
    assert abs(bias["auto"]) < 0.01
    assert abs(bias["marginal"]) > 0.02


def test_independent_censoring_keeps_the_one_curve(study_of):
    rows, _ = spells_with_dropout(3000, 0)
    assert fit_model(study_of(rows), Recipe("ipcw", 12)).card.notes == []


@pytest.mark.engines
def test_banded_weights_average_one_and_recover_the_true_rate(study_of):
    rows, truth = spells_with_dropout(30_000, 0.8)
    with study_of(rows).censoring_model(12) as banded:
        labels = banded.study.labels(12, weights_by=banded.weights_by)
    assert labels["ipcw_weight"].mean() == pytest.approx(1)
    assert (labels["ipcw_label"] * labels["ipcw_weight"]).sum() / len(rows) == pytest.approx(
        truth.mean(), abs=0.01
    )


def test_a_plan_too_new_to_have_survivors_is_not_learnt_as_certain_churn(study_of):
    rows, truth = spells_with_dropout(5000, 0)
    rows["plan"] = np.where((rows["followup"] < 4) & (rows.index % 2 == 0), "new", "old")
    model = fit_model(study_of(rows), Recipe("ipcw", 12))
    new = rows["plan"] == "new"
    assert "the features single them out" in " ".join(model.card.notes)
    assert model.predict(rows[new]).mean() == pytest.approx(truth[new].mean(), abs=0.04)
