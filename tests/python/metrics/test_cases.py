"""Small cases worked by hand, and bad input."""

import numpy as np
import pandas as pd
import pytest

from atrisk.errors import AtriskError
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines

ESTIMATES = {
    "evaluate": "brier",
    "compare_models": "brier_difference",
    "calibration": "event_rate",
    "lift": "event_rate",
    "concordance": "uno_c",
    "integrated_brier": "integrated_brier",
}


@pytest.mark.parametrize(
    ("spells", "risks", "horizon", "expected"),
    [
        (
            "1e 1c 2e 3c",
            [0.2] * 4,
            2,
            {"brier": 0.415, "max_weight": 1.5, "effective_n": 16 / 5.5, "auc": 0.5},
        ),
        ("2e 4c 9e 9c", [0.9, 0.5, 0.3, 0.1], 5, {"auc": 1, "event_rate": 0.25}),
        ("3e 12e 12c 12c", [0.2] * 4, 12, {"brier": 0.34, "ipa": 1 - 0.34 / 0.25}),
        ("1e 1k 5c", [0.6, 0.8, 1e-200], 2, {"brier": 0.8 / 3, "auc": 0.5}),
    ],
)
def test_worked_cases(lab, predict, spells, risks, horizon, expected):
    row = lab.durations(spells).evaluate(predict(risks, horizon))
    assert_close(row[list(expected)], list(expected.values()))


def test_a_horizon_beyond_a_censored_last_time_is_not_estimable(lab, predict):
    row = lab.durations("2e 5c").evaluate(predict([0.9, 0.1], 9)).iloc[0]
    assert (row.n, row.note) == (2, "Nobody was observed as long as the horizon.")
    assert row.drop(["model", "horizon", "n", "n_event", "mean_risk", "note"]).isna().all()


@pytest.mark.parametrize("metric", ESTIMATES)
def test_hopeless_groups_explain_themselves_and_harm_no_other(lab, predict, metric):
    healthy = "1e 2c 3e 4k 5c 6e"
    rows = exits(
        f"{healthy} 1c 2c 1e (1,5]e 7c 8c",
        grp=[None] * 6 + ["censored"] * 2 + ["single", "late"] + ["quiet"] * 2,
    )
    risks = np.linspace(0.9, 0.1, len(rows))
    predictions = pd.concat([predict(risks, 3), predict(risks, 4)])
    result = getattr(lab.durations(rows), metric)(predictions, by="grp")
    alone = getattr(lab.durations(healthy), metric)(predictions[predictions.spell_id < 6])

    numbers = alone.select_dtypes("number").columns
    assert_close(result[result.grp.isna()][numbers], alone[numbers])
    assert alone[ESTIMATES[metric]].notna().any()
    assert set(result.grp.dropna()) == {"censored", "single", "late", "quiet"}
    assert result[result.grp.isin(["censored", "late"])][ESTIMATES[metric]].isna().all()
    assert result[result[ESTIMATES[metric]].isna()].note.notna().all()
    assert not np.isinf(result[numbers].astype(float)).any(axis=None)
    assert getattr(lab.durations(rows), metric)(predictions[:0].astype({"model": "string"}), by="grp").empty


@pytest.mark.spark_short
def test_bad_predictions_are_counted_and_text_ids_match_integers(lab):
    study = lab.durations("1e 1c 2e 3c 1e 1e 1e 1e (1,2]e")
    ids = ["0", "0", "1", "2", "3", "4", "5", "6", "7", "7", "8", "99", "007", None]
    risks = [0.2, 0.2, 0.2, 0.2, 0.2, None, 1.5, -np.inf, 0.1, 0.3, 0.5, 0.5, 0.5, 0.5]
    row = study.evaluate(pd.DataFrame({"spell_id": ids, "model": "m", "horizon": 2, "risk": risks}))
    assert_close(row[["n", "brier"]], [4, 0.415])
    assert row.note[0] == (
        "Predictions left out because they match no spell at risk: 3. "
        "Spells left out because their risk is NULL: 1. "
        "Spells left out because their risk is not between 0 and 1: 2. "
        "Spells left out because they have several different risks: 1. "
        "Late entrants left out: 1. Repeated predictions counted once: 1."
    )


def test_a_model_with_nothing_usable_still_has_a_row(lab, predict):
    predictions = pd.concat(
        [
            predict([0.5, 0.5], 1, "lost").assign(spell_id=[8, 9]),
            predict([0.5, 0.5], [0, np.nan], "timeless"),
            predict([0.5], 1, None).astype({"model": "string"}),
        ]
    )
    rows = lab.durations(exits("1e 2c", grp="a")).evaluate(predictions, by="grp")
    assert list(rows.n) == [0] * 4
    assert list(rows.note.str.contains("lack of a model name or a horizon")) == [True, True, True, False]
    assert rows.note[3] == "Predictions left out because they match no spell at risk: 2."


def test_mature_only_drops_young_positives_too(lab, predict):
    rows, predictions = exits("2e 20c 2e 3c"), predict([0.5] * 4, 12)
    row = lab.durations(rows.assign(followup=[20, 20, 3, 3])).evaluate(predictions, mature_only=True)
    assert_close(row[["n", "event_rate", "max_weight"]], [2, 0.5, 1])
    assert row.note[0] == "Immature spells left out: 2."

    row = lab.durations(rows).evaluate(predictions, mature_only=True)
    assert row.brier.isna().all()
    assert "no follow-up" in row.note[0]


def test_a_known_outcome_needs_its_given_weight(lab, predict):
    predictions = predict([0.2] * 5, 2).assign(w=[1, None, 3, None, -1])
    row = lab.durations("1e 1c 3c 3c 3c").evaluate(predictions, censoring_weight="w")
    assert_close(row[["n", "event_rate"]], [3, 0.25])
    assert row.note[0].endswith("censoring weight is not a number above 0: 2.")


def test_a_named_reference_is_the_only_rival(lab, predict):
    name = "o'clock {{ 1 }}"
    predictions = pd.concat(
        [predict([0.9, 0.1], 2, "a"), predict([0.9, 0.1], 3, "a"), predict([0.5, 0.5], 2, name)]
    )
    rows = lab.durations("1e 3c").compare_models(predictions, reference=name)
    rows = rows[rows.reference != "null model"]
    assert list(zip(rows.model, rows.reference, rows.n, strict=True)) == [("a", name, 2), ("a", name, 0)]
    assert_close(rows.brier_difference, [0.01 - 0.25, np.nan])


def test_lift_shares_tied_risks(lab, predict):
    rows = lab.durations("1e 1e 5c 5c").lift(predict([0.9, 0.5, 0.5, 0.1], 2), top=[0.25, 0.5, 0.75])
    assert_close(rows[["threshold", "capture", "lift"]], [[0.9, 0.5, 2], [0.5, 0.75, 1.5], [0.5, 1, 4 / 3]])


def test_bins_of_equal_width_include_their_lower_edge(lab, predict):
    rows = lab.durations("5c 5c 1e 1e").calibration(
        predict([0, 0.29, 0.295, 1], 2), bins=100, binning="width"
    )
    assert_close(rows[["bin", "n", "event_rate"]], [[1, 1, 0], [30, 2, 0.5], [100, 1, 1]])


def test_an_integral_needs_two_horizons_and_all_of_them(lab, predict):
    risks = [0.9, 0.1]
    predictions = pd.concat(
        [predict(risks, 3, "one"), predict(risks, 3, "too far"), predict(risks, 9, "too far")]
    )
    rows = lab.durations("2e 5c").integrated_brier(predictions)
    assert rows[["integrated_brier", "std_err"]].isna().all(axis=None)
    assert list(rows.note) == [
        "An integral needs predictions at two horizons or more.",
        "At horizon 9: Nobody was observed as long as the horizon.",
    ]


def test_inputs_may_be_ctes_with_the_names_of_working_ones(lab, predict):
    spells, predictions = lab.durations("1e 1c 2e 3c").relation, lab.table(predict([0.2] * 4, 2))
    metric = lab.warehouse.sql("evaluate", "scored", "cells", group_by=["duration > 9 as cell"])
    row = lab.warehouse.query(
        f"with scored as (select * from {spells}), cells as (select * from {predictions}) {metric}"
    )
    assert_close(row.brier, 0.415)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("evaluate", {"group": ["plan"]}, "no argument `group`"),
        ("evaluate", {"predictions": None}, "`predictions` is missing"),
        ("evaluate", {"group_by": ["model"]}, "already has a column `model`"),
        ("evaluate", {"weights_by": ["plan"], "censoring_weight": "w"}, "Pass only one"),
        ("concordance", {"mature_only": "yes"}, "true or false"),
        ("calibration", {"bins": 10_001}, "over 10,000"),
        ("calibration", {"binning": "equal"}, "quantile, width"),
        ("lift", {"top": [0.5, 10]}, "pass 0.1"),
    ],
)
def test_bad_arguments_name_the_macro_and_the_remedy(warehouse, metric, options, message):
    with pytest.raises(AtriskError, match=f"(?s)atrisk.{metric}: .*{message}"):
        warehouse.sql(metric, **{"spells": "spells", "predictions": "predictions"} | options)
