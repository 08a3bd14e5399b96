"""How often the checks fail a sound study, and name a planted leak: python
benchmarks/accuracy/leak_worlds.py
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from worlds import LEAKS, SOUND, planted, study_of, world

import atrisk
from atrisk._study import Study
from atrisk.warehouse import create_project

LEAK_CHECKS = ["feature_measured_after_event", "feature_updated_in_place"]


def auc_gains(study: Study, horizon: int) -> dict[str, float]:
    """What each leak adds to the cross-validated AUC of a boosted model."""
    rows = study.labels(horizon, keep=[*SOUND, *LEAKS]).dropna(subset="ipcw_label")
    rows = rows[rows["label_status"] != "immature"]
    if rows["ipcw_label"].sum() < 10:
        return dict.fromkeys(LEAKS, 0.0)

    def auc(columns: list[str]) -> float:
        trees = HistGradientBoostingClassifier(max_iter=30, max_leaf_nodes=4, early_stopping=False)
        inputs, label = pd.get_dummies(rows[columns]), rows["ipcw_label"]
        risks = cross_val_predict(
            trees, inputs, label, groups=rows["subject_id"], cv=GroupKFold(3), method="predict_proba"
        )
        return roc_auc_score(label, risks[:, 1])

    base = auc(SOUND)
    return {leak: auc([*SOUND, leak]) - base for leak in LEAKS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=1000)
    options, sound, leaks = parser.parse_args(), [], []
    with tempfile.TemporaryDirectory() as folder, atrisk.connect(create_project(Path(folder))) as warehouse:
        for seed in range(options.first_seed, options.first_seed + options.worlds):
            simulated = world(seed)
            found = study_of(warehouse, simulated).check(simulated.horizon).set_index("signature")
            sound.append(
                {"fails a check": found["failed"].any(), **(found["status"][LEAK_CHECKS] == "warning")}
            )
            columns = {leak: planted(simulated, leak, seed) for leak in LEAKS}
            for durations in (False, True):
                study = study_of(warehouse, simulated, columns, durations)
                rows = warehouse.macro(
                    "study_checks",
                    study.relation,
                    simulated.horizon,
                    study.relation,
                    columns=LEAKS,
                    only=["columns"],
                )
                named = " ".join(rows["message"][rows["signature"].isin(LEAK_CHECKS)])
                for leak, gain in auc_gains(study, simulated.horizon).items():
                    if gain >= 0.05 and (leak == "lifetime_total" or not durations):
                        leaks.append(
                            {
                                "leak": leak,
                                "durations": durations,
                                "named": leak in named,
                            }
                        )
    print(f"Sound studies: {len(sound)}\n{pd.DataFrame(sound).mean().to_string()}\n")
    leaks = pd.DataFrame(leaks)
    print(leaks.groupby(["leak", "durations"])["named"].agg(["size", np.mean]).to_string())


if __name__ == "__main__":
    main()
