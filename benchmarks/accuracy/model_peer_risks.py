"""Out-of-fold risks from scikit-survival and hazardous, for model_real_data.py.

Runs in an environment that has those two, and does not need atrisk:

    python benchmarks/accuracy/model_peer_risks.py REFERENCE_FOLDER peer_risks.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from hazardous import SurvivalBoost
from model_sets import FOLDS, SETS, read_set
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

SKSURV = {
    "sksurv Cox": lambda: CoxPHSurvivalAnalysis(alpha=1, ties="efron"),
    "sksurv forest": lambda: RandomSurvivalForest(min_samples_leaf=15, random_state=0),
    "sksurv boosting": lambda: GradientBoostingSurvivalAnalysis(random_state=0),
}


def sksurv_risk(make, train, inputs, test_inputs, horizon):
    """scikit-survival's models know one cause, so a competing one gets a model of its own."""
    curves = []
    for cause in sorted(set(train["status"]) - {0}):
        model = make().fit(inputs, Surv.from_arrays(train["status"] == cause, train["duration"]))
        survival = model.predict_survival_function(test_inputs, return_array=True)
        curves.append(survival[:, model.unique_times_ <= horizon])
    others = np.prod(curves[1:], axis=0) if curves[1:] else np.ones_like(curves[0])
    others_before = np.column_stack([np.ones(len(others)), others[:, :-1]])
    return (-np.diff(curves[0], prepend=1) * others_before).sum(axis=1)


def hazardous_risk(train, inputs, test_inputs, horizon):
    outcome = pd.DataFrame({"event": train["status"], "duration": train["duration"]})
    model = SurvivalBoost(show_progressbar=False, random_state=0).fit(inputs, outcome)
    return model.predict_cumulative_incidence(test_inputs, times=np.array([horizon]))[:, 1, 0]


def main(reference, output):
    rows = []
    for name, (horizon, features) in SETS.items():
        data = read_set(Path(reference), name)
        for fold in range(FOLDS):
            train, test = data[data["fold"] != fold], data[data["fold"] == fold]
            prepare = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
            given = train, prepare.fit_transform(train[features]), prepare.transform(test[features]), horizon
            risks = {model: sksurv_risk(make, *given) for model, make in SKSURV.items()}
            for model, risk in (risks | {"hazardous": hazardous_risk(*given)}).items():
                rows.append(pd.DataFrame({"set": name, "spell_id": test["id"], "model": model, "risk": risk}))
        pd.concat(rows).to_csv(output, index=False)
        print(name, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
