"""Hazard models, one per cause, and the incidence curve that they give together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from atrisk.models.classifiers import Estimator, fit_classifier, probability
from atrisk.models.cloglog import fit_cloglog, relative_rate
from atrisk.models.spans import Spans

# exp(-40) is below the rounding error of 1, so this rate is a certain event that still does arithmetic.
_CERTAIN_RATE = 40.0

Inputs = np.ndarray | pd.DataFrame


@dataclass(frozen=True)
class LinearHazard:
    """Complementary log-log: the rate in a period is its baseline times exp(x @ coef)."""

    baseline: np.ndarray
    coef: np.ndarray

    def rates(self, inputs: Inputs, periods: np.ndarray) -> Iterator[np.ndarray]:
        relative = relative_rate(inputs, self.coef)
        return (self.baseline[period - 1] * relative for period in periods)


@dataclass(frozen=True)
class ClassifierHazard:
    """A classifier of person-periods."""

    classifier: BaseEstimator | None
    # Per period: 0 if nobody had the event, infinite if everybody did, NaN if the classifier decides.
    baseline: np.ndarray
    period_dummies: bool

    def rates(self, inputs: Inputs, periods: np.ndarray) -> Iterator[np.ndarray]:
        for period in periods:
            if np.isnan(self.baseline[period - 1]):
                rows = _with_period(inputs, np.full(len(inputs), period), self.baseline, self.period_dummies)
                yield -np.log1p(-np.minimum(probability(self.classifier, rows), 1 - 1e-16))
            else:
                yield np.full(len(inputs), self.baseline[period - 1])


@dataclass(frozen=True)
class HazardCurve:
    """The hazard of the event, then that of each competing cause."""

    causes: list[LinearHazard | ClassifierHazard]
    width: float

    @classmethod
    def fit(
        cls,
        estimator: Estimator,
        inputs: Inputs,
        spans_by_cause: list[Spans],
        subject: np.ndarray,
        periods: int,
        width: float,
    ) -> HazardCurve:
        return cls(
            [_fit_cause(estimator, inputs, spans, subject, periods) for spans in spans_by_cause], width
        )

    def risk(self, inputs: Inputs, horizons: np.ndarray, survived: np.ndarray) -> np.ndarray:
        """Incidence of the event within each horizon after `survived`, as rows by horizons.

        Part of a period has that part of the period's rate.
        """
        start = survived[:, None] / self.width
        end = (survived[:, None] + horizons) / self.width
        active = np.flatnonzero(np.any([cause.baseline != 0 for cause in self.causes], axis=0)) + 1
        periods = active[(active > start.min()) & (active - 1 < end.max())]
        incidence, event_free = np.zeros(end.shape), np.ones(end.shape)
        for period, *rates in zip(periods, *(c.rates(inputs, periods) for c in self.causes), strict=True):
            capped = np.minimum(rates, _CERTAIN_RATE)[:, :, None]
            total = np.maximum(capped.sum(axis=0), 1e-300)
            covered = np.maximum(np.minimum(end, period) - np.maximum(start, period - 1), 0)
            leaving = event_free * -np.expm1(-total * covered)
            incidence += leaving * (np.expm1(-capped[0]) / np.expm1(-total))
            event_free -= leaving
        return np.minimum(incidence, 1)


def _fit_cause(
    estimator: Estimator, inputs: Inputs, spans: Spans, subject: np.ndarray, periods: int
) -> LinearHazard | ClassifierHazard:
    if estimator == "linear" or not inputs.shape[1]:
        fit = fit_cloglog(inputs, spans, periods)
        return LinearHazard(fit.baseline, fit.coef)
    baseline = np.select([spans.events(periods) == 0, spans.survivors(periods) == 0], [0, np.inf], np.nan)
    # Trees split on the period's number; a linear classifier needs a column for each.
    period_dummies = estimator != "boosted"
    spell, period, event, weight = spans.expand()
    used = np.isnan(baseline)[period - 1] & (weight > 0)
    if not used.any():
        return ClassifierHazard(None, baseline, period_dummies)
    spell = spell[used]
    repeated = inputs.iloc[spell] if isinstance(inputs, pd.DataFrame) else inputs[spell]
    rows = _with_period(repeated, period[used], baseline, period_dummies)
    classifier = fit_classifier(estimator, rows, event[used].astype(int), weight[used], subject[spell])
    return ClassifierHazard(classifier, baseline, period_dummies)


def _with_period(inputs: Inputs, period: np.ndarray, baseline: np.ndarray, dummies: bool) -> Inputs:
    if isinstance(inputs, pd.DataFrame):
        return inputs.assign(period=period)
    levels = np.flatnonzero(np.isnan(baseline)) + 1 if dummies else np.empty(0)
    return np.column_stack([inputs, period / len(baseline), period[:, None] == levels])
