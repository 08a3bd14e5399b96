"""The built-in classifier of labels: log odds that are linear, with or without trees on top."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from atrisk._models.boosting import Outcomes, boost
from atrisk._models.cloglog import linear_sum
from atrisk._models.saving import require_shapes, saved_as
from atrisk._models.trees import Trees

# At these log odds, a probability is exactly 0 or 1.
_CERTAIN = 800.0


@saved_as("logistic")
@dataclass(frozen=True)
class Logistic:
    """`centre` is the mean row in training, which reasons are measured from."""

    intercept: float
    coef: np.ndarray
    centre: np.ndarray
    trees: Trees | None = None

    def __post_init__(self) -> None:
        require_shapes(self, coef=(len(self.centre),))

    def risk(self, matrix: np.ndarray) -> np.ndarray:
        shift = self.trees.shift(matrix)[:, 0] if self.trees else 0
        return expit(self.intercept + linear_sum(matrix, self.coef) + shift)


def fit_logistic(
    estimator: str, matrix: np.ndarray, label: np.ndarray, weight: np.ndarray, subject: np.ndarray
) -> Logistic:
    rate = np.average(label, weights=weight)
    model = Logistic(
        float(logit(rate).clip(-_CERTAIN, _CERTAIN)), np.zeros(matrix.shape[1]), matrix.mean(axis=0)
    )
    if not matrix.shape[1] or not 0 < rate < 1:
        return model
    if estimator != "boosted":
        from sklearn.linear_model import LogisticRegression

        linear = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(matrix, label, weight)
        model = replace(model, intercept=float(linear.intercept_[0]), coef=linear.coef_[0])
    if estimator == "linear":
        return model
    from scipy.optimize import brentq

    odds = np.exp(np.clip(model.intercept + matrix @ model.coef, -30, 5)) * weight * (1 - label)
    outcomes = Outcomes(
        odds[:, None],
        np.zeros(len(label), int),
        weight * label,
        subject,
        np.empty((1, 0)),
        weight @ weight / weight.sum(),
    )
    if not (trees := boost(matrix, outcomes, only_if_clear=estimator == "auto")):
        return model
    # Trees that stop early leave the mean a little off.
    shift = matrix @ model.coef + trees.shift(matrix)[:, 0]
    intercept = brentq(
        lambda level: np.average(expit(level + shift), weights=weight) - rate, -_CERTAIN, _CERTAIN
    )
    return replace(model, intercept=intercept, trees=trees)
