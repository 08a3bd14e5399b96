"""A fitted Cox model: its coefficients, tests and predictions."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from atrisk._display import card_html
from atrisk._inference.absolute_effects import absolute_effects, default_horizon
from atrisk._inference.arguments import as_time, as_times, require_choice
from atrisk._inference.covariates import Design, find_groups
from atrisk._inference.curves import Baseline, Curves
from atrisk._inference.estimation import INFINITE, UNBOUNDED, estimate
from atrisk._inference.matrices import ChiSquare, chi_square, clustered_variance, quadratic_test
from atrisk._inference.proportional_hazards import TIME_SCALES, drift_tests
from atrisk._inference.risk_sets import RiskSets, unobserved_stretches
from atrisk._inference.sample import Sample
from atrisk._models.model import stopped_at_terms
from atrisk._study_rows import TERM
from atrisk.errors import AtriskError, AtriskWarning

MAX_COMPETING_CAUSES = 20
MAX_CURVE_POINTS = 50_000_000
MAX_CURVE_TIMES = 10_000
DEFAULT_CURVE_TIMES = 50


@dataclass(frozen=True)
class CoxSettings:
    covariates: list[str]
    ties: str = "efron"
    strata: list[str] = field(default_factory=list)
    horizon: float | None = None
    missing: str = "error"
    categorical: Sequence[str] = ()
    reference: Mapping[str, Any] = field(default_factory=dict)


class CoxModel:
    """The cause-specific hazard of the event, as a baseline for each stratum times exp(coef · covariates).

    Attributes:
        summary: A row per coefficient, with the absolute risk and RMST at `horizon` beside its hazard ratio.
        covariance: Of the coefficients, clustered by subject if `clustered`.
        notes: What was left out or assumed.
    """

    def __init__(self, sample: Sample, settings: CoxSettings) -> None:
        self.notes: list[str] = []
        self._settings = settings
        if settings.missing == "drop":
            sample = self._drop_incomplete(sample)
        _require_fittable(sample)
        self.notes += sample.notes()
        self.n, self.n_event, self.n_subjects = (
            sample.n_spells,
            int((sample.cause == 1).sum()),
            sample.n_subjects,
        )
        spells = sample.stratified(settings.strata)
        outcomes, self._strata, self._subject = spells.outcomes, spells.strata, spells.subject
        self.clustered = spells.subject is not None

        table = sample.columns[settings.covariates]
        self._design = Design(
            table, sample.cause == 1, settings.categorical, settings.reference, settings.missing
        )
        x = self._design.encode(table, spells.order)

        causes = np.flatnonzero(np.bincount(sample.cause)[1:]) + 1
        fits = [estimate(RiskSets(outcomes, cause), x, settings.ties) for cause in causes.tolist()]
        self._fit, self._baseline = fits[0], Baseline(fits, x.shape[1])
        self.loglik = self._fit.point.loglik
        for fit in fits[1:]:
            left_out = [
                self._design.labels[column] for column, note in fit.notes.items() if note == UNBOUNDED
            ]
            self.notes += [f"For a competing cause, `{label}` is {UNBOUNDED}." for label in left_out]
        self._gaps = unobserved_stretches(outcomes)

        self.horizon = (
            default_horizon(outcomes, self._baseline) if settings.horizon is None else settings.horizon
        )
        if n_short := np.count_nonzero((self._baseline.followed_until < self.horizon)[outcomes.stratum]):
            self.notes.append(
                f"Risk and RMST leave out {n_short:,} of {self.n:,} spells, because observation "
                f"{'of their strata ' if settings.strata else ''}ends before {self.horizon:g}."
            )
        self._gap_note = self._unobserved(None, self.horizon)
        self.notes += filter(None, [self._gap_note])
        self.covariance = self._covariance()
        self.summary = self._summarise(
            absolute_effects(self._design, self._baseline, x, outcomes.stratum, self.horizon)
        )

    @cached_property
    def loglik_null(self) -> float:
        """The log partial likelihood with every coefficient at 0."""
        return self._fit.point.data.at(np.zeros(len(self._fit.used))).loglik

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The likelihood-ratio, Wald and score tests that every coefficient is 0."""
        null = self._fit.point.data.at(np.zeros(len(self._fit.used)))
        known = self.summary["se"].notna().to_numpy()
        tests = dict.fromkeys(["likelihood_ratio", "wald", "score"], chi_square(np.nan, 0))
        if INFINITE not in self._fit.notes.values():
            coef = self.summary["coef"].to_numpy()[known]
            tests["wald"] = quadratic_test(coef, self.covariance.to_numpy()[np.ix_(known, known)])
        if self._subject is None:
            tests["likelihood_ratio"] = chi_square(
                max(2 * (self.loglik - null.loglik), 0), len(self._fit.used)
            )
            tests["score"] = quadratic_test(null.score(), null.information())
        elif self._has_enough_subjects:  # A likelihood ratio has no clustered form.
            tests["score"] = quadratic_test(
                null.score(), clustered_variance(null.score_residuals(), self._subject)
            )
        return _test_table(list(tests.values()), pd.Index(list(tests), name="test"))

    def proportional_hazards(self, transform: str = "km") -> pd.DataFrame:
        """Test, for each covariate and for all (`GLOBAL`), that the hazard ratio is the same at all times."""
        require_choice("cox", "transform", transform, list(TIME_SCALES))
        term = self._design.term_of_column[self._fit.used]
        groups = [term == index for index in range(len(self._design.terms))] + [term >= 0]
        tests = drift_tests(
            self._fit, [group & self._has_enough_subjects for group in groups], transform, self._subject
        )
        return _test_table(tests, pd.Index([*self._settings.covariates, "GLOBAL"], name="covariate"))

    def predict(
        self,
        frame: pd.DataFrame,
        horizon: float | None = None,
        given_survival_to: float | Iterable[float] | None = None,
    ) -> np.ndarray:
        """Each row's probability of the event by `horizon`, allowing for competing events.

        With `given_survival_to` (a time, or one per row) the horizon starts there. It stops at a row's
        `term_duration`.
        """
        time = self.horizon if horizon is None else as_time("horizon", horizon)
        start = _starts(given_survival_to, frame)
        if not isinstance(frame, pd.DataFrame) or not len(frame) or (start is None and TERM not in frame):
            return self._curves(frame, np.array([time]), None).incidence[:, 0]
        opens = np.zeros(len(frame)) if start is None else start
        end = stopped_at_terms(opens, opens[:, None] + time, frame.get(TERM))[:, 0]
        return self._curves(frame, np.array([end.max()]), start, end).incidence[:, 0]

    def curves(
        self,
        frame: pd.DataFrame,
        times: float | Iterable[float] | None = None,
        given_survival_to: float | Iterable[float] | None = None,
    ) -> pd.DataFrame:
        """`survival` (free of any event), `incidence` and `rmst` for each row of `frame` and each time.

        `given_survival_to` is a time, or one per row. Before its own, a row has no values.
        """
        start = _starts(given_survival_to, frame)
        first = 0.0 if start is None or not len(start) else start.min()
        if times is None:
            times = np.linspace(
                first, max(self._baseline.followed_until.max(), first), DEFAULT_CURVE_TIMES + 1
            )
        at = as_times("times", times)
        if np.isscalar(given_survival_to) and at.min() < first:
            raise AtriskError(f"cox: `times` must not be before given_survival_to={first:g}.")
        curves = {name: values.ravel() for name, values in self._curves(frame, at, start)._asdict().items()}
        return pd.DataFrame({"time": np.tile(at, len(frame)), **curves}, index=frame.index.repeat(len(at)))

    def _repr_html_(self) -> str:
        shown = self.summary.drop(columns=["coef", "se", "z", "horizon"]).reset_index()
        line = f"{self.n:,} spells and {self.n_event:,} events. Risk and RMST are at {self.horizon:g}."
        return card_html("Cox model", [line], shown, self.notes)

    def __repr__(self) -> str:
        shown = self.summary.drop(columns=["coef", "se", "z", "horizon", "note"])
        return "\n".join(
            [
                f"Cox model: {self.n:,} spells, {self.n_event:,} events; risk and RMST at {self.horizon:g}",
                shown.to_string(float_format="{:.4g}".format, index_names=False),
                *(f"`{label}` is {note}." for label, note in self.summary["note"].dropna().items()),
                *self.notes,
            ]
        )

    @property
    def _has_enough_subjects(self) -> bool:
        return not self.clustered or self.n_subjects > len(self._fit.used)

    def _drop_incomplete(self, sample: Sample) -> Sample:
        is_missing = sample.columns[self._settings.covariates].isna()
        incomplete = is_missing.any(axis=1).to_numpy()
        counts = ", ".join(f"`{name}` {count:,}" for name, count in is_missing.sum().items() if count)
        if incomplete.all():
            raise AtriskError(
                f"cox: every spell has a missing value ({counts}). Leave out or fill those covariates."
            )
        if incomplete.any():
            self.notes.append(
                f"Left out {incomplete.sum():,} of {len(sample):,} spells with missing values: {counts}."
            )
        return sample.where(~incomplete)

    def _covariance(self) -> pd.DataFrame:
        fit, labels = self._fit, self._design.labels
        variance = fit.variance
        if self._subject is not None:
            variance = clustered_variance(fit.point.score_residuals() @ variance, self._subject)
        full = np.full((len(labels), len(labels)), np.nan)
        if self._has_enough_subjects:
            finite = fit.used[fit.is_finite]
            full[np.ix_(finite, finite)] = variance[np.ix_(fit.is_finite, fit.is_finite)]
        else:
            self.notes.append(
                "Errors and tests are not estimable: they need more subjects than coefficients."
            )
        return pd.DataFrame(full, index=labels, columns=labels)

    def _summarise(self, effects: pd.DataFrame) -> pd.DataFrame:
        columns = range(len(self._design.labels))
        coef = np.where([column in self._fit.notes for column in columns], np.nan, self._baseline.coef[:, 0])
        se = np.sqrt(np.diag(self.covariance))
        with np.errstate(all="ignore"):
            margin, z = ndtri(0.975) * se, coef / se
            ratios = {
                "hazard_ratio": np.exp(coef),
                "lower": np.exp(coef - margin),
                "upper": np.exp(coef + margin),
            }
        terms = [self._design.terms[index] for index in self._design.term_of_column]
        summary = pd.DataFrame(
            {
                "coef": coef,
                "se": se,
                **ratios,
                "z": z,
                "p": 2 * ndtr(-np.abs(z)),
                "reference": [next(iter(self._design.level_labels(term.name)), None) for term in terms],
                "horizon": self.horizon,
                **{name: np.where(np.isnan(coef), np.nan, effects[name]) for name in effects},
                "note": [self._fit.notes.get(column) for column in columns],
            },
            index=pd.Index(self._design.labels, name="covariate"),
        )
        return summary.replace([np.inf, -np.inf], np.nan).astype({"reference": "string", "note": "string"})

    def _curves(
        self, frame: pd.DataFrame, times: np.ndarray, start: np.ndarray | None, end: np.ndarray | None = None
    ) -> Curves:
        needed = [*self._settings.covariates, *self._settings.strata]
        if not isinstance(frame, pd.DataFrame) or not set(needed) <= set(frame.columns):
            raise AtriskError(f"cox: predictions need a DataFrame with the columns {needed}.")
        if len(frame) * len(times) > MAX_CURVE_POINTS or len(times) > MAX_CURVE_TIMES:
            raise AtriskError(
                f"cox: {len(frame):,} rows at {len(times):,} times is over the limit of {MAX_CURVE_TIMES:,} "
                f"times and {MAX_CURVE_POINTS:,} points. Ask for fewer times, or predict in batches."
            )
        x = self._design.encode(frame, np.arange(len(frame)))
        stratum = find_groups(frame[self._settings.strata], self._strata)
        is_unknown = np.isnan(x)
        unknown = is_unknown.any(axis=1) | (stratum < 0)
        if unknown.any():
            names = [needed[term] for term in np.unique(self._design.term_of_column[is_unknown.any(axis=0)])]
            names += self._settings.strata if (stratum < 0).any() else []
            warnings.warn(
                f"cox: {unknown.sum():,} of {len(frame):,} rows have no prediction, because of a missing "
                f"number or a level that the study does not have in {names}.",
                AtriskWarning,
                stacklevel=3,
            )
        if note := self._unobserved(
            None if start is None else start.min(initial=np.inf), times.max(), stratum
        ):
            warnings.warn(f"cox: {note}", AtriskWarning, stacklevel=3)
        result = np.full((3, len(frame), len(times)), np.nan)
        log_risk = x[None, ~unknown] @ self._baseline.coef
        start, end = (None if each is None else each[~unknown] for each in (start, end))
        result[:, ~unknown] = np.concatenate(
            self._baseline.curves(log_risk, stratum[~unknown], times, start, end)
        )
        return Curves(*result)

    def _unobserved(self, start: float | None, end: float, strata: np.ndarray | None = None) -> str | None:
        stratum, opens, closes = self._gaps
        crossed = (closes > (start or 0)) & (opens < end) & (strata is None or np.isin(stratum, strata))
        if not crossed.any():
            return None
        opens, closes = opens[crossed][0], closes[crossed][0]
        stretch = f"from {opens:g} to {closes:g}" if opens else f"before {closes:g}"
        where = " in a stratum" if self._settings.strata else ""
        return f"Nobody is observed {stretch}{where}, so risks assume survival until then."


def _starts(given_survival_to: Any, frame: pd.DataFrame) -> np.ndarray | None:
    if given_survival_to is None:
        return None
    if not isinstance(given_survival_to, Iterable):
        return np.full(len(frame), as_time("given_survival_to", given_survival_to))
    starts = as_times("given_survival_to", given_survival_to)
    if len(starts) != len(frame):
        raise AtriskError(f"cox: `given_survival_to` has {len(starts):,} times for {len(frame):,} rows.")
    return starts


def _require_fittable(sample: Sample) -> None:
    if not (sample.cause == 1).any():
        raise AtriskError(
            f"cox: none of the {len(sample):,} usable spells ends in the event, so there is nothing to fit. "
            "Check the study's `event` and `as_of`."
        )
    if sample.cause.max() - 1 > MAX_COMPETING_CAUSES:
        raise AtriskError(
            f"cox: the study has over {MAX_COMPETING_CAUSES} competing causes. Merge the rare ones."
        )


def _test_table(tests: list[ChiSquare], index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(tests, index=index, columns=list(ChiSquare._fields))
