"""Splits a risk into that of a typical row, and what each feature adds to it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from atrisk._models.hazard import CERTAIN_RATE, BuiltInHazard, HazardCurve, Windows, with_odds_shifted
from atrisk._models.logistic import Logistic


def logistic_reasons(model: Logistic, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The base risk of each row, and rows by columns of what is added."""
    parts, level = (matrix - model.centre) * model.coef, model.intercept + model.centre @ model.coef
    if model.trees:
        parts += model.trees.shares(matrix, np.ones((len(matrix), 1)))
        level += model.trees.level[0]
    base = np.full(len(matrix), expit(level))
    return base, parts * _slope(model.risk(matrix) - base, parts.sum(axis=1), base * (1 - base))[:, None]


def hazard_reasons(
    curve: HazardCurve, matrix: np.ndarray, start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `logistic_reasons`. The causes go from their typical rates to the row's own one by one."""
    base, parts = np.empty(len(matrix)), np.zeros(matrix.shape)
    for windows in curve.windows(start, end[:, None]):
        rows = matrix[windows.rows]
        split = [[_split_rates(part, rows, windows) for part in cause] for cause in curve.causes]  # type: ignore[arg-type]
        rates = np.array([sum(typical for typical, _, _ in cause) for cause in split]).clip(max=CERTAIN_RATE)
        risk = base[windows.rows] = windows.chances(rates).risk[:, 0]
        for index, cause in enumerate(split):
            added = sum(shares for _, _, shares in cause)
            rates[index] = np.minimum(sum(own for _, own, _ in cause), CERTAIN_RATE)
            before, risk = risk, windows.chances(rates).risk[:, 0]
            parts[windows.rows] += (
                added * _slope(risk - before, np.sum(added, axis=1), 0 if index else 1 - before)[:, None]
            )
    return base, parts


def _split_rates(
    part: BuiltInHazard, matrix: np.ndarray, windows: Windows
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The typical rates, the rows' own, and what each column adds to the sum of the rates in the window."""
    periods = windows.periods
    covered = np.maximum(
        np.minimum(periods, windows.ends) - np.maximum(periods - 1, windows.start[:, None]), 0
    )
    centre = np.zeros(len(part.coef)) if part.centre is None else part.centre
    typical, linear = (part.linear_rates(rows, periods) for rows in (centre[None], matrix))
    own, shares = linear, np.zeros(matrix.shape)
    if part.trees and part.band is not None:
        band = part.band[periods - 1]
        level, shift = part.trees.level[band], part.trees.shift(matrix)[:, band]
        own = with_odds_shifted(linear, shift)
        typical, linear = with_odds_shifted(typical, level), with_odds_shifted(linear, level)
        slopes = covered * _slope(own - linear, shift - level, -np.expm1(-linear))
        shares = part.trees.shares(matrix, slopes @ (band[:, None] == np.arange(len(part.trees.level))))
    terms = (matrix - centre) * part.coef
    slope = _slope(
        ((linear - typical) * covered).sum(axis=1), terms.sum(axis=1), (typical * covered).sum(axis=1)
    )
    return np.broadcast_to(typical, own.shape), own, shares + terms * slope[:, None]


def _slope(rise: np.ndarray, run: np.ndarray, if_flat: np.ndarray | float) -> np.ndarray:
    is_flat = np.abs(run) < 1e-12
    return np.where(is_flat, if_flat, rise / np.where(is_flat, 1, run))


def swapped_reasons(
    predict: Callable[[pd.DataFrame], np.ndarray], frame: pd.DataFrame, typical: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """For any model: the features of `typical` become the row's own one by one, in both orders."""
    base, parts = predict(typical), np.zeros(typical.shape)
    numbered = list(enumerate(typical.columns))
    for order in (numbered, numbered[::-1]):
        rows, risk = typical.copy(), base
        for index, name in order:
            rows[name] = frame[name]
            before, risk = risk, predict(rows)
            parts[:, index] += (risk - before) / 2
    return base, parts
