"""Trains the wrong model and the right ones on each demo study, and stores their held-out predictions."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from atrisk._connection import Connection
from atrisk._demo.simulation import true_risk
from atrisk._models.backtest import RECENCY
from atrisk._models.classifiers import Estimator
from atrisk._models.fitting import Recipe, fit_model
from atrisk._models.model import Model
from atrisk._models.predictions import as_predictions, store_predictions

#: A model: rows of a snapshot table in, risks out.
Predict = Callable[[pd.DataFrame], np.ndarray]

# How long a row has been observed. In a study from signup, that is tenure.
_TIME_OBSERVED = "time_observed"


def train_simulation(connection: Connection) -> pd.DataFrame:
    """Returns each model's risk for a customer who has average features and signs up today."""
    study = _DemoStudy(connection, "simulation")
    models = {
        "fixed_horizon": study.fit("fixed_horizon", _published_classifier()),
        "hazard": study.fit("hazard"),
        "ipcw": study.fit("ipcw"),
        "snapshot": study.snapshot_model([_TIME_OBSERVED]),
        "snapshot_without_tenure": study.snapshot_model([]),
    }
    study.store(models)
    newcomer = pd.DataFrame({"x1": [0.0], "x2": 0.0, _TIME_OBSERVED: 0.0})
    risks = {"truth": true_risk(newcomer["x1"], newcomer["x2"])}
    return pd.DataFrame(risks | {name: predict(newcomer) for name, predict in models.items()})


def train_retail(connection: Connection) -> Model:
    """Returns the hazard model, for a forecast."""
    study = _DemoStudy(connection, "retail")
    # Inactivity is partly known at the landmark, so the rival to beat knows recency and nothing else.
    recency = fit_model(study.training, Recipe("fixed_horizon", study.horizon, "boosted"), ["days_inactive"])
    hazard = study.training.fit("hazard", study.horizon, censoring="marginal", width=30)
    study.store(
        {
            "fixed_horizon": study.fit("fixed_horizon", "boosted"),
            "hazard": hazard.predict,
            "ipcw": study.fit("ipcw", "boosted"),
            "snapshot": study.snapshot_model([_TIME_OBSERVED]),
            RECENCY: recency.predict,
        }
    )
    # It was trained on a part of the study, under another name.
    return replace(hazard, card=replace(hazard.card, study="retail"))


def _published_classifier() -> HistGradientBoostingClassifier:
    """The article's settings for its snapshot and fixed-horizon models."""
    return HistGradientBoostingClassifier(max_iter=200, learning_rate=0.05, random_state=0)


class _DemoStudy:
    """The study `name`, with its dbt models `<name>_training`, `_features` and `_snapshot_labels`."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.study = connection.study(name)
        self.training = connection.study(f"{name}_training", features=f"{name}_features")
        self.horizon = self.study.horizon_or_default(None)
        snapshot_labels = connection.relation(f"{name}_snapshot_labels")
        self.rows = connection.query(f"select * from {snapshot_labels} order by spell_id")

    def fit(self, construction: str, estimator: Estimator = "linear") -> Predict:
        # Only the extract censors in these studies, so one censoring curve serves everybody.
        return self.training.fit(construction, self.horizon, estimator, censoring="marginal").predict

    def snapshot_model(self, extra_features: list[str]) -> Predict:
        """Plain scikit-learn, because `study.fit` offers no way to train on this label."""
        columns, rows = self.training.feature_columns + extra_features, self.rows[~self.rows["held_out"]]
        classifier = _published_classifier().fit(rows[columns], rows["label"])
        return lambda frame: classifier.predict_proba(frame[columns])[:, 1]

    def store(self, models: Mapping[str, Predict]) -> None:
        rows = self.rows[self.rows["held_out"]]
        risks = [
            as_predictions(rows["spell_id"], name, self.horizon, predict(rows))
            for name, predict in models.items()
        ]
        store_predictions(self.study, pd.concat(risks))
