"""The default model's three-fold IPA on public data, beside the best peer for each set, picked in hindsight.

Usage: python benchmarks/accuracy/model_real_data.py REFERENCE_FOLDER PEER_RISKS.csv ...

It needs PyPI's SurvSet. model_peer_risks.py writes the peers' risks. One macro judges all, on the same folds.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from model_sets import FOLDS, read_sets

import atrisk
from atrisk._models.fitting import Recipe, fit_model


def study_of(rows, features):
    return atrisk.spells_from_durations(
        rows, "id", "duration", "status = 1", competing={"other": "status = 2"}, keep=features
    )


def our_risks(data, horizon, features, estimators=("auto", "linear")):
    for fold in range(FOLDS):
        train, test = study_of(data[data["fold"] != fold], features), data[data["fold"] == fold]
        for estimator in estimators:
            risk = fit_model(train, Recipe("hazard", horizon, estimator)).predict(test)
            yield pd.DataFrame({"spell_id": test["id"], "model": estimator, "risk": risk})


def main(reference, *peer_risks):
    warnings.simplefilter("ignore", atrisk.AtriskWarning)
    peers, rows = pd.concat(map(pd.read_csv, peer_risks)), {}
    for name, data, horizon, features in read_sets(Path(reference)):
        theirs = peers[peers["set"] == name].drop(columns="set")
        predictions = pd.concat([*our_risks(data, horizon, features), theirs]).assign(horizon=horizon)
        study = study_of(data, [])
        scores = study.evaluate(predictions).set_index("model")
        ipa = 100 * scores["ipa"]
        best = ipa[theirs["model"].unique()].idxmax()
        paired = study.compare_models(predictions, reference=best).set_index(["model", "reference"])
        error = 100 * paired.loc[("auto", best), "brier_difference_se"] / scores["brier_null"].iloc[0]
        rows[name] = {
            "Rows": len(data),
            "Default": ipa["auto"],
            "Linear": ipa["linear"],
            "Best peer": best,
            "Its IPA": ipa[best],
            "Lead": ipa["auto"] - ipa[best],
            "Paired error": error,
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(
        table.round(1).to_string(),
        table[["Default", "Linear", "Its IPA"]].mean().round(2).to_string(),
        sep="\n",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
