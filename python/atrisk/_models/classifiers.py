"""Fitting a scikit-learn classifier to weighted labels: the linear and boosted choices, or the user's own.

It takes a second to import, and scoring may not need it, so each function imports what it uses.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from atrisk.errors import AtriskError

BUILT_IN = ("linear", "boosted")
# The name of a built-in choice, or any scikit-learn classifier.
Classifier: TypeAlias = Any
Estimator: TypeAlias = str | Classifier

# A small table cannot spare the fifth that chose the number of trees, so it is fitted again whole.
_REFIT_BELOW_ROWS = 50_000
_ROUNDS_WITHOUT_VALIDATION = 10
_BINS = 255


def check_estimator(estimator: Estimator) -> None:
    if isinstance(estimator, str):
        if estimator not in BUILT_IN:
            raise AtriskError(
                f'There is no estimator {estimator!r}. Use "linear", "boosted" or a scikit-learn classifier.'
            )
    elif isinstance(estimator, type):
        raise AtriskError(f"The estimator is a class. Pass an instance: {estimator.__name__}().")
    elif not (hasattr(estimator, "predict_proba") and hasattr(estimator, "get_params")):
        raise AtriskError(
            f"{type(estimator).__name__} has no predict_proba, so it cannot give a risk. Use a scikit-learn "
            "classifier that has, or wrap this one in CalibratedClassifierCV."
        )


def name_of(estimator: Estimator) -> str:
    return estimator if isinstance(estimator, str) else type(estimator).__name__


def selects_columns(estimator: Estimator) -> bool:
    """Whether it does its own encoding, and so needs the feature table as it is."""
    if isinstance(estimator, str):
        return False
    from sklearn.compose import ColumnTransformer

    return any(isinstance(part, ColumnTransformer) for part in estimator.get_params().values())


def fit_classifier(
    estimator: Estimator,
    inputs: np.ndarray | pd.DataFrame,
    label: np.ndarray,
    weight: np.ndarray,
    subject: np.ndarray,
) -> Classifier:
    from sklearn.base import clone
    from sklearn.dummy import DummyClassifier
    from sklearn.linear_model import LogisticRegression

    if not inputs.shape[1] or label.all() or not label.any():
        return DummyClassifier().fit(inputs, label, sample_weight=weight)
    if estimator == "linear":
        linear = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        return linear.fit(inputs, label, sample_weight=weight)
    if estimator == "boosted":
        return _fit_boosted(inputs, label, weight, subject)
    weights = {} if np.allclose(weight, 1) else {_weight_argument(estimator): weight}
    try:
        return clone(estimator).fit(inputs, label, **weights)
    except (ValueError, TypeError) as error:
        raise AtriskError(f"{name_of(estimator)} could not be fitted: {error}") from error


def probability(classifier: Classifier, inputs: np.ndarray | pd.DataFrame) -> np.ndarray:
    """The probability of label 1, also for a classifier that only ever saw one label."""
    return classifier.predict_proba(inputs)[:, np.asarray(classifier.classes_) == 1].sum(axis=1, dtype=float)


def _weight_argument(estimator: Any) -> str:
    """The keyword by which `fit` hands weights to the classifier at the end of the estimator."""
    from sklearn import get_config
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        step, final = estimator.steps[-1]
        argument = _weight_argument(final)
        return argument if get_config()["enable_metadata_routing"] else f"{step}__{argument}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if hasattr(estimator, "estimator"):  # a search passes its keywords on
        return _weight_argument(estimator.estimator)
    raise AtriskError(
        f"{type(estimator).__name__} takes no sample_weight, and these labels are biased without their "
        'censoring weights. Use a classifier that takes weights, or estimator="linear" or "boosted".'
    )


def _fit_boosted(
    inputs: np.ndarray, label: np.ndarray, weight: np.ndarray, subject: np.ndarray
) -> Classifier:
    """Small trees, as many as help on a fifth of the subjects: one subject's rows are too alike to split."""
    from sklearn.base import clone
    from sklearn.ensemble import HistGradientBoostingClassifier

    boosted = HistGradientBoostingClassifier(
        learning_rate=0.1,
        max_iter=500,
        max_leaf_nodes=8,
        l2_regularization=10,
        n_iter_no_change=10,
        early_stopping=True,
        random_state=0,
    )
    inputs = _rounded_to_bins(inputs)
    held = pd.util.hash_array(subject, hash_key="early stopping..") % 5 == 0
    rounds = _ROUNDS_WITHOUT_VALIDATION
    if all(0 < label[part].sum() < part.sum() for part in (held, ~held)):
        boosted.fit(
            inputs[~held],
            label[~held],
            sample_weight=weight[~held],
            X_val=inputs[held],
            y_val=label[held],
            sample_weight_val=weight[held],
        )
        if len(label) > _REFIT_BELOW_ROWS:
            return boosted
        rounds = max(1, int(np.argmax(boosted.validation_score_)))
    boosted = clone(boosted).set_params(early_stopping=False, max_iter=rounds)
    return boosted.fit(inputs, label, sample_weight=weight)


def _rounded_to_bins(inputs: np.ndarray) -> np.ndarray:
    """Each value at the nearest of its column's quantiles, so the trees' cuts also suit unrounded values.

    Given weights and more distinct values than bins, scikit-learn sorts a column once for every bin.
    """
    rounded = np.array(inputs, order="F")
    for column in rounded.T:
        if len(np.unique(column)) > _BINS:
            grid = np.unique(np.quantile(column, (np.arange(_BINS) + 0.5) / _BINS, method="lower"))
            column[:] = grid[np.searchsorted((grid[1:] + grid[:-1]) / 2, column)]
    return rounded
