"""Which features matter: how much the held-out Brier score worsens when one is shuffled."""

from __future__ import annotations

import numpy as np
import pandas as pd

from atrisk._models.model import Model
from atrisk._models.predictions import as_predictions, usable_features
from atrisk._tables import StudyTables

_MAX_SPELLS = 20_000
_MAX_PREDICTIONS = 1_000_000
_INTACT = "intact"


def feature_importance(test: StudyTables, model: Model, weights_by: list[str]) -> pd.DataFrame:
    """One row per feature, the most important first, with the paired error of the increase."""
    features, horizon = model.card.features, model.card.horizon
    if not features:
        return pd.DataFrame(columns=["feature", "brier_increase", "std_err"])
    spell_id, frame = usable_features(test, model)
    random = np.random.default_rng(0)
    rows = random.permutation(len(frame))[: min(_MAX_SPELLS, _MAX_PREDICTIONS // len(features))]
    spell_id, frame = spell_id.iloc[rows], frame.iloc[rows]

    predictions = [as_predictions(spell_id, _INTACT, horizon, model.predict(frame))]
    for index, name in enumerate(features):
        shuffled = frame.copy(deep=False)
        shuffled[name] = frame[name].array[random.permutation(len(frame))]
        predictions.append(as_predictions(spell_id, str(index), horizon, model.predict(shuffled)))
    compared = test.compare_models(pd.concat(predictions), reference=_INTACT, weights_by=weights_by)
    compared = compared[compared["reference"] == _INTACT]
    importance = pd.DataFrame(
        {
            "feature": [features[int(index)] for index in compared["model"]],
            "brier_increase": compared["brier_difference"],
            "std_err": compared["brier_difference_se"],
        }
    )
    return importance.sort_values("brier_increase", ascending=False, ignore_index=True)
