"""Out-of-fold risks from scikit-survival or hazardous, for model_real_data.py.

Usage: python benchmarks/accuracy/model_peer_risks.py scikit-survival|hazardous REFERENCE_FOLDER OUTPUT.csv

In place of the folder it also takes one set, as a CSV file.

Each peer needs only an environment of its own, with SurvSet. Give hazardous scikit-learn 1.6: under 1.9 it
spends most of its time binning the features again for every tree.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from model_sets import FOLDS, read_set, read_sets
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MOST_ROWS = 10_000


def sksurv_risks(*given):
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    models = {
        "sksurv Cox": CoxPHSurvivalAnalysis(alpha=1, ties="efron"),
        "sksurv forest": RandomSurvivalForest(min_samples_leaf=15, random_state=0),
        "sksurv boosting": GradientBoostingSurvivalAnalysis(random_state=0),
    }
    return {name: sksurv_incidence(model, *given) for name, model in models.items()}


def sksurv_incidence(estimator, train, inputs, test_inputs, horizon):
    """scikit-survival's models know one cause, so a competing one gets a model of its own."""
    curves = []
    for cause in sorted(set(train["status"]) - {0}):
        outcome = np.rec.fromarrays([train["status"] == cause, train["duration"].astype(float)])
        # Boosting takes a time that grows with the square of the rows, and a forest as much memory.
        model = (
            clone(estimator).fit(inputs[:MOST_ROWS], outcome[:MOST_ROWS])
            if "Cox" not in type(estimator).__name__
            else clone(estimator).fit(inputs, outcome)
        )
        survival = model.predict_survival_function(test_inputs, return_array=True)
        curves.append(survival[:, model.unique_times_ <= horizon])
    others = np.prod(curves[1:], axis=0) if curves[1:] else np.ones_like(curves[0])
    others_before = np.column_stack([np.ones(len(others)), others[:, :-1]])
    return (-np.diff(curves[0], prepend=1) * others_before).sum(axis=1)


def hazardous_risks(train, inputs, test_inputs, horizon):
    from hazardous import SurvivalBoost

    outcome = pd.DataFrame({"event": train["status"], "duration": train["duration"]})
    model = SurvivalBoost(show_progressbar=False, random_state=0).fit(inputs, outcome)
    return {"hazardous": model.predict_cumulative_incidence(test_inputs, times=np.array([horizon]))[:, 1, 0]}


PEERS = {"scikit-survival": sksurv_risks, "hazardous": hazardous_risks}


def main(peer, reference, output):
    rows = []
    for name, data, horizon, features in (
        read_sets(Path(reference)) if Path(reference).is_dir() else [read_set(Path(reference))]
    ):
        encoded = pd.get_dummies(data[features], dtype=float)
        for fold in range(FOLDS):
            train, test = (
                data[data["fold"] != fold].sample(frac=1, random_state=0),
                data[data["fold"] == fold],
            )
            prepare = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
            given = (
                train,
                prepare.fit_transform(encoded.loc[train.index]),
                prepare.transform(encoded.loc[test.index]),
                horizon,
            )
            for model, risk in PEERS[peer](*given).items():
                rows.append(pd.DataFrame({"set": name, "spell_id": test["id"], "model": model, "risk": risk}))
        pd.concat(rows).to_csv(output, index=False)
        print(name, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
