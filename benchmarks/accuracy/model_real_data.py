"""Cross-validated Brier scores of our models and of the peers', on public data.

Usage: python benchmarks/accuracy/model_real_data.py REFERENCE_FOLDER PEER_RISKS.csv ...

model_peer_risks.py writes the peers' risks. One macro judges all of them, on the same folds.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from model_sets import FOLDS, SETS, read_set

import atrisk
from atrisk._models.backtest import candidates
from atrisk._models.fitting import fit_model
from atrisk.warehouse import create_project


def study_of(connection, table, features):
    spells = connection.sql(
        "spells_from_durations",
        table,
        id="id",
        duration="duration",
        event="status = 1",
        competing={"other": "status = 2"},
        keep=features,
    )
    return atrisk.Study(connection, "reference", connection.subquery(spells))


def our_risks(connection, data, horizon, features):
    # These sets give no follow-up, so a fixed-horizon label exists only where nobody is censored early.
    censored_early = ((data["status"] == 0) & (data["duration"] < horizon)).any()
    recipes = candidates(horizon, ["hazard", "ipcw"] if censored_early else None, None, "auto", None)
    for fold in range(FOLDS):
        test = data[data["fold"] == fold]
        with connection.staged(data[data["fold"] != fold]) as train:
            for recipe in recipes:
                risk = fit_model(study_of(connection, train, features), recipe).predict(test)
                yield pd.DataFrame({"spell_id": test["id"], "model": recipe.name, "risk": risk})


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main(reference, *peer_risks):
    warnings.simplefilter("ignore", atrisk.AtriskWarning)
    peers, every_score = pd.concat(map(pd.read_csv, peer_risks)), {}
    print_row(
        "Set", "Horizon", "Null", "Our best", "Brier", "Peers' best", "Brier", "Difference", "Paired SE"
    )
    with tempfile.TemporaryDirectory() as folder, atrisk.connect(create_project(Path(folder))) as connection:
        for name, (horizon, features) in SETS.items():
            data = read_set(Path(reference), name)
            ours = pd.concat(our_risks(connection, data, horizon, features))
            theirs = peers[peers["set"] == name].drop(columns="set")
            predictions = pd.concat([ours, theirs]).assign(horizon=horizon)
            with connection.staged(data) as table:
                study = study_of(connection, table, [])
                scores = study.evaluate(predictions).set_index("model")
                brier = every_score[name] = scores["brier"]
                our_best, their_best = (brier[side["model"].unique()].idxmin() for side in (ours, theirs))
                paired = study.compare_models(predictions, reference=their_best).set_index(
                    ["model", "reference"]
                )
            gap = paired.loc[our_best, their_best]
            print_row(
                *(name, horizon, f"{scores['brier_null'].iloc[0]:.4f}"),
                *(our_best, f"{brier[our_best]:.4f}", their_best, f"{brier[their_best]:.4f}"),
                *(f"{gap['brier_difference']:+.4f}", f"{gap['brier_difference_se']:.4f}"),
            )
    print(pd.DataFrame(every_score).round(4).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
