"""Regions of the features in which a weighted label could show only events.

No weight can stand in for survivors that are never seen, and a flexible model finds such a region even
where a linear model of censoring does not. So a flexible model looks for it here.
"""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from atrisk._models.encoding import FeatureEncoder
from atrisk._models.training_data import fetch_with_features, has_spell, one_row_each, overview_of
from atrisk._tables import StudyTables

_SPELLS = 20_000
_FEWEST = 20
_BEYOND_CHANCE = 3.0
# Below this chance of being followed to the horizon, survivors are too scarce to weigh up.
_HARDLY_FOLLOWED = 0.005
_EXPECTED_SURVIVORS = 30


def features_tell_maturity(study: StudyTables, features: list[str], horizon: float) -> bool:
    """Whether the features single out the spells that are too young for the horizon."""
    young = f"followup < {horizon!r}"
    if not features or not has_spell(study, young):
        return False
    sample = study.sampled(min(1.0, _SPELLS / overview_of(study).spells))
    columns = {"flag": young, "subject_id": "subject_id", "stands_for": "stands_for"}
    usable = f"select * from {sample.relation} where excluded is null"
    rows, frame = one_row_each(*fetch_with_features(sample, usable, columns, features))
    flag, who = rows["flag"].fillna(False).to_numpy(bool), rows["subject_id"].to_numpy()
    chance = _held_out_chance(FeatureEncoder.learn(frame).transform(frame), flag, who)
    if chance is None:
        return False
    # A score test: the held-out chances go with the flag, by more than their subjects' own noise.
    terms = pd.Series((chance - chance.mean()) * (flag - flag.mean())).groupby(who).sum()
    return bool(terms.sum() > _BEYOND_CHANCE * np.sqrt((terms**2).sum()))


def hardly_followed(matrix: np.ndarray, followed: np.ndarray, censored: np.ndarray) -> np.ndarray:
    """The rows among whose like nearly all who had no event were censored before the horizon."""
    known = np.flatnonzero(followed | censored)
    known = known[:: len(known) // _SPELLS + 1]
    if not matrix.shape[1] or min(followed[known].sum(), censored[known].sum()) < _FEWEST:
        return np.zeros(len(matrix), bool)
    from sklearn.tree import DecisionTreeClassifier

    # A leaf is large enough that chance alone would have left some survivors in it.
    least = math.ceil(_EXPECTED_SURVIVORS / followed[known].mean())
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=least, max_leaf_nodes=16, random_state=0
    )
    return tree.fit(matrix[known], followed[known]).predict_proba(matrix)[:, 1] < _HARDLY_FOLLOWED


def _held_out_chance(matrix: np.ndarray, flag: np.ndarray, subject: np.ndarray) -> np.ndarray | None:
    half = pd.util.hash_array(subject, hash_key="blind spots.....") % 2 == 0
    counts = [(flag[part] == value).sum() for part in (half, ~half) for value in (True, False)]
    if not matrix.shape[1] or min(counts) < _FEWEST / 2:
        return None
    from sklearn.ensemble import HistGradientBoostingClassifier

    chance = np.empty(len(flag))
    trees = HistGradientBoostingClassifier(
        learning_rate=0.3, max_iter=20, max_leaf_nodes=8, early_stopping=False, random_state=0
    )
    for part in (half, ~half):
        predicted = trees.fit(matrix[~part], flag[~part]).predict_proba(matrix[part])[:, 1]
        chance[part] = predicted - predicted.mean()
    return chance
