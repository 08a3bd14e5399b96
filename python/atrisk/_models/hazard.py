"""Hazard models, one per cause, and the incidence curve that they give together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from atrisk._models.classifiers import Classifier, Estimator, fit_classifier, probability
from atrisk._models.cloglog import fit_cloglog, relative_rate
from atrisk._models.periods import Periods
from atrisk._models.saving import saved_as
from atrisk._models.spans import Spans

# exp(-40) is below the rounding error of 1, so this rate is a certain event that still does arithmetic.
_CERTAIN_RATE = 40.0

Inputs: TypeAlias = np.ndarray | pd.DataFrame


@saved_as("linear_hazard")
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


@saved_as("classifier_hazard")
@dataclass(frozen=True)
class ClassifierHazard:
    """A classifier of person-periods."""

    classifier: Classifier | None
    # Per period: 0 if nobody had the event, infinite if everybody did, NaN if the classifier decides.
    baseline: np.ndarray
    period_dummies: bool
    # Where each period ends, in widths. None if that is its number.
    ends: np.ndarray | None = None

    def rates(self, inputs: Inputs, periods: np.ndarray) -> Iterator[np.ndarray]:
        for period in periods:
            if np.isnan(self.baseline[period - 1]):
                rows = _with_period(
                    inputs, np.full(len(inputs), period), self.baseline, self.period_dummies, self.ends
                )
                yield -np.log1p(-np.minimum(probability(self.classifier, rows), 1 - 1e-16))
            else:
                yield np.full(len(inputs), self.baseline[period - 1])


Hazard = LinearHazard | ClassifierHazard


@saved_as("hazard_curve")
@dataclass(frozen=True)
class HazardCurve:
    """The hazard of the event, then that of each competing cause.

    A cause has one part up to the horizon and, for a longer curve, another beyond it; each is 0 in the
    other's periods. Features can act quite differently later on, as when annual contracts come up for
    renewal, and one part for both would spoil the risk within the horizon.
    """

    causes: list[list[Hazard]]
    width: float
    # The edges within whole periods, in widths; and the periods, from 1, in which nobody was at risk.
    cuts: list[float] = field(default_factory=list)
    unobserved: list[int] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        estimator: Estimator,
        inputs: Inputs,
        by_cause: list[Spans],
        subject: np.ndarray,
        periods: Periods,
        unobserved: Sequence[int] = (),
    ) -> HazardCurve:
        def parts(spans: Spans) -> Iterator[Hazard]:
            if periods.count == periods.to_horizon:
                yield _fit_part(estimator, inputs, spans, subject, periods)
                return
            for first, last in [(1, periods.to_horizon), (periods.to_horizon + 1, periods.count)]:
                rows, part = spans.within(first, last)
                yield _fit_part(estimator, _take(inputs, rows), part, subject[rows], periods)

        return cls(
            [list(parts(spans)) for spans in by_cause], periods.width, list(periods.cuts), list(unobserved)
        )

    def position(self, time: np.ndarray) -> np.ndarray:
        """A time in the study's unit as a count of periods."""
        if not self.cuts:
            return time / self.width
        edges = np.union1d(np.arange(len(self.causes[0][0].baseline) - len(self.cuts) + 1), self.cuts)
        return np.interp(time / self.width, edges, np.arange(len(edges)))

    def crosses_gap(self, survived: np.ndarray, horizon: float) -> np.ndarray:
        """Whether each window takes in a period in which nobody was at risk."""
        start, end = self.position(survived), self.position(survived + horizon)
        return np.searchsorted(self.unobserved, end + 1 - 1e-9) > np.searchsorted(
            self.unobserved, start + 1e-9
        )

    def risk(self, inputs: Inputs, horizons: np.ndarray, survived: np.ndarray) -> np.ndarray:
        """Incidence of the event within each horizon after `survived`, as rows by horizons.

        Part of a period has that part of the period's rate.
        """
        start, end = self.position(survived[:, None]), self.position(survived[:, None] + horizons)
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
    estimator: Estimator, inputs: Inputs, spans: Spans, subject: np.ndarray, grid: Periods
) -> Hazard:
    periods, ends = grid.count, grid.edges[1:] if grid.cuts else None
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
    rows = _with_period(_take(inputs, spell), period[used], baseline, period_dummies, ends)
    classifier = fit_classifier(estimator, rows, event[used].astype(int), weight[used], subject[spell])
    return ClassifierHazard(classifier, baseline, period_dummies, ends)


def _with_period(
    inputs: Inputs, period: np.ndarray, baseline: np.ndarray, dummies: bool, ends: np.ndarray | None
) -> Inputs:
    if isinstance(inputs, pd.DataFrame):
        return inputs.assign(period=period if ends is None else ends[period - 1])
    fitted = np.flatnonzero(np.isnan(baseline)) + 1
    columns = [inputs, period / fitted[-1], period[:, None] == (fitted if dummies else [])]
    # The period's length lets trees tell all the bursts from the rest by one cut.
    return np.column_stack(columns if ends is None else [*columns, np.diff(ends, prepend=0)[period - 1]])
