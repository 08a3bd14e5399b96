"""Hazard models, one per cause, and the incidence curve that they give together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from atrisk.models.classifiers import Estimator, fit_classifier, probability
from atrisk.models.cloglog import fit_cloglog, relative_rate
from atrisk.models.spans import Spans

# exp(-40) is below the rounding error of 1, so this rate is a certain event that still does arithmetic.
_CERTAIN_RATE = 40.0

Inputs: TypeAlias = np.ndarray | pd.DataFrame


@dataclass(frozen=True)
class LinearHazard:
    """Complementary log-log: the rate in a period is its baseline times exp(x @ coef)."""

    baseline: np.ndarray
    coef: np.ndarray

    def rates(self, inputs: Inputs, periods: np.ndarray) -> Iterator[np.ndarray]:
        relative = relative_rate(inputs, self.coef)
        return (self.baseline[period - 1] * relative for period in periods)

    def rate_between(self, inputs: Inputs, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The sum of the rates from start to end, which count periods, with no pass over each period."""
        edges, cumulative = np.arange(len(self.baseline) + 1), np.r_[0, np.cumsum(self.baseline)]
        baseline = np.interp(end, edges, cumulative) - np.interp(start, edges, cumulative)
        return relative_rate(inputs, self.coef)[:, None] * baseline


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


Hazard = LinearHazard | ClassifierHazard


@dataclass(frozen=True)
class Periods:
    """A curve's periods. The first `to_horizon` of them reach the model's horizon."""

    count: int
    width: float
    to_horizon: int


@dataclass(frozen=True)
class HazardCurve:
    """The hazard of the event, then that of each competing cause.

    A cause has one part up to the horizon and, for a longer curve, another beyond it; each is 0 in the
    other's periods. Features can act quite differently later on, as when annual contracts come up for
    renewal, and one part for both would spoil the risk within the horizon.
    """

    causes: list[list[Hazard]]
    width: float

    @classmethod
    def fit(
        cls,
        estimator: Estimator,
        inputs: Inputs,
        by_cause: list[Spans],
        subject: np.ndarray,
        periods: Periods,
    ) -> HazardCurve:
        def parts(spans: Spans) -> Iterator[Hazard]:
            if periods.count == periods.to_horizon:
                yield _fit_part(estimator, inputs, spans, subject, periods.count)
                return
            for first, last in [(1, periods.to_horizon), (periods.to_horizon + 1, periods.count)]:
                rows, part = spans.within(first, last)
                yield _fit_part(estimator, _take(inputs, rows), part, subject[rows], periods.count)

        return cls([list(parts(spans)) for spans in by_cause], periods.width)

    def risk(self, inputs: Inputs, horizons: np.ndarray, survived: np.ndarray) -> np.ndarray:
        """Incidence of the event within each horizon after `survived`, as rows by horizons.

        Part of a period has that part of the period's rate.
        """
        start = survived[:, None] / self.width
        end = (survived[:, None] + horizons) / self.width
        parts = [part for cause in self.causes for part in cause]
        summable = [p for p in parts if isinstance(p, LinearHazard) and np.isfinite(p.baseline).all()]
        if len(self.causes) == 1 and len(summable) == len(parts):
            return -np.expm1(-sum(part.rate_between(inputs, start, end) for part in summable))

        active = np.flatnonzero(np.any([part.baseline != 0 for part in parts], axis=0)) + 1
        periods = active[(active > start.min()) & (active - 1 < end.max())]
        streams = [[part.rates(inputs, periods) for part in cause] for cause in self.causes]
        incidence, event_free = np.zeros(end.shape), np.ones(end.shape)
        for period in periods:
            rates = np.array([sum(map(next, cause)) for cause in streams]).clip(max=_CERTAIN_RATE)[:, :, None]
            total = np.maximum(rates.sum(axis=0), 1e-300)
            covered = np.maximum(np.minimum(end, period) - np.maximum(start, period - 1), 0)
            leaving = event_free * -np.expm1(-total * covered)
            incidence += leaving * (np.expm1(-rates[0]) / np.expm1(-total))
            event_free -= leaving
        return np.minimum(incidence, 1)


def _take(inputs: Inputs, rows: np.ndarray) -> Inputs:
    return inputs.iloc[rows] if isinstance(inputs, pd.DataFrame) else inputs[rows]


def _fit_part(
    estimator: Estimator, inputs: Inputs, spans: Spans, subject: np.ndarray, periods: int
) -> Hazard:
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
    rows = _with_period(_take(inputs, spell), period[used], baseline, period_dummies)
    classifier = fit_classifier(estimator, rows, event[used].astype(int), weight[used], subject[spell])
    return ClassifierHazard(classifier, baseline, period_dummies)


def _with_period(inputs: Inputs, period: np.ndarray, baseline: np.ndarray, dummies: bool) -> Inputs:
    if isinstance(inputs, pd.DataFrame):
        return inputs.assign(period=period)
    fitted = np.flatnonzero(np.isnan(baseline)) + 1
    return np.column_stack([inputs, period / fitted[-1], period[:, None] == (fitted if dummies else [])])
