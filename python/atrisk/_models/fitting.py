"""Fits one of the three constructions to a study. Labels, weights and periods come from the macros."""

from __future__ import annotations

import math
import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version

import numpy as np
import pandas as pd

from atrisk import _contract as contract
from atrisk._defaults import CONSTRUCTIONS
from atrisk._models import borrowing, classifiers
from atrisk._models.blind_spots import features_tell_maturity
from atrisk._models.censoring import BAND, UNOBSERVABLE, Censoring, censoring_bands, check_censoring
from atrisk._models.classifiers import Estimator
from atrisk._models.encoding import FeatureEncoder
from atrisk._models.hazard import HazardCurve, Inputs
from atrisk._models.hazard_fitting import fit_hazard_curve
from atrisk._models.history import feature_histories
from atrisk._models.logistic import fit_logistic
from atrisk._models.model import Model, ModelCard, inputs_of, model_name
from atrisk._models.periods import Periods, spans_sql, with_bursts
from atrisk._models.spans import Spans
from atrisk._models.training_data import (
    SPAN_COLUMNS,
    Overview,
    fetch_with_features,
    has_spell,
    is_landmarks,
    one_row_each,
    overview_of,
    require_memory,
    require_one_row_per_spell,
    spans_of,
)
from atrisk._study_rows import TERM, checked_horizon
from atrisk._tables import StudyTables
from atrisk._wording import span
from atrisk.errors import AtriskError

MAX_PERIODS = 100_000
# Beyond these, periods are made wider than one unit. A classifier pays for each with a row per spell.
_UNIT_PERIODS_BUILT_IN = 10_000
_UNIT_PERIODS_CLASSIFIER = 36
_FEW_EVENTS = 30
_LATER_PERIODS, _LATER_PER_HORIZON = 200, 4
_SPANS_WITH_CAUSES = SPAN_COLUMNS | {"competing": "case when event = 0 then cause end"}
_LIBRARIES = ("atrisk", "scikit-learn", "numpy", "scipy", "pandas", "skops")


@dataclass(frozen=True)
class Recipe:
    """Everything about a fit but the data."""

    construction: str
    horizon: float
    estimator: Estimator = "linear"
    censoring: Censoring = "auto"
    curve_to: float | None = None
    width: float | None = None
    #: What tables of scores and predictions call it, if not its construction and estimator.
    given_name: str | None = None

    def __post_init__(self) -> None:
        if self.construction not in CONSTRUCTIONS:
            raise AtriskError(
                f"There is no construction {self.construction!r}. Use one of: {', '.join(CONSTRUCTIONS)}."
            )
        checked_horizon(self.horizon)
        classifiers.check_estimator(self.estimator)
        check_censoring(self.censoring)
        for name, value in {"curve_to": self.curve_to, "width": self.width}.items():
            if value is not None:
                checked_horizon(value, name)
                if self.construction != "hazard":
                    raise AtriskError(f"Only a hazard model has periods. Leave {name} out, or fit a hazard.")
        if self.reach < self.horizon:
            raise AtriskError(
                f"curve_to is {self.curve_to:g}. It must be at least the horizon, {self.horizon:g}."
            )
        if self.periods.count > MAX_PERIODS:
            raise AtriskError(f"The curve would have over {MAX_PERIODS:,} periods. Use a larger width.")

    @property
    def name(self) -> str:
        return self.given_name or model_name(self.construction, classifiers.name_of(self.estimator))

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.estimator, str)

    @property
    def reach(self) -> float:
        return float(self.curve_to or self.horizon)

    @property
    def period_width(self) -> float:
        """One unit where that is affordable, and always a width that ends a period on the horizon."""
        if self.width:
            return float(self.width)
        if self.horizon <= (_UNIT_PERIODS_BUILT_IN if self.is_built_in else _UNIT_PERIODS_CLASSIFIER):
            return self.horizon / math.ceil(self.horizon)
        return self.horizon / next((count for count in range(12, 25) if self.horizon % count == 0), 12)

    @property
    def periods(self) -> Periods:
        width = self.period_width
        count, to_horizon = (max(1, math.ceil(time / width - 1e-9)) for time in (self.reach, self.horizon))
        return Periods(count, width, to_horizon)


def fit_model(study: StudyTables, recipe: Recipe, features: list[str] | None = None) -> Model:
    """Trains on the whole study, on `features` or else on all that it has."""
    overview = overview_of(study)
    features = study.feature_columns if features is None else features
    require_memory(overview.n_rows, len(features))
    require_one_row_per_spell(study)
    if recipe.construction != "hazard":
        study = study.whole_spells()
        if has_spell(study, f"{TERM} < {recipe.horizon!r}"):
            raise AtriskError(
                f"Some terms in {study.name} end within the horizon, "
                f"and a {recipe.construction} model cannot stop at them. Fit a hazard model."
            )
    return _Training(study, recipe, overview, features).run()


def fit_for_use(study: StudyTables, recipe: Recipe) -> Model:
    """As `fit_model`, with what scoring needs to judge the features of a later day."""
    model = fit_model(study, recipe)
    return replace(model, history=feature_histories(study, model.card.features))


@dataclass
class _Training:
    study: StudyTables
    recipe: Recipe
    overview: Overview
    features: list[str]
    notes: list[str] = field(default_factory=list)
    known_to: float = math.inf

    def run(self) -> Model:
        is_hazard = self.recipe.construction == "hazard"
        rows, frame = self._fetch_spans() if is_hazard else self._fetch_labels()
        events = int(rows["event"].sum())
        if not events:
            raise AtriskError(
                f"{self.study.name} has no usable event within {self._span(self.recipe.reach)}, so there is "
                "nothing to learn. Check the horizon, the unit and the study's `event`."
            )
        if events < _FEW_EVENTS:
            self.notes.append(f"Events to learn from: only {events}. The risks are very uncertain.")

        study = self.study
        for name in contract.reserved_columns(
            study.warehouse, study.feature_source_columns, not study.features_relation
        ):
            self.notes.append(
                f"`{name}` is left out: atrisk keeps that name for the outcome. Rename it to use it."
            )
        encoder = FeatureEncoder.learn(frame)
        takes_columns = classifiers.selects_columns(self.recipe.estimator)
        if takes_columns and is_hazard and "period" in self.features:
            raise AtriskError("The hazard model gives a pipeline the column `period`. Rename that feature.")
        if not takes_columns:
            self.features = encoder.names
            self.notes += [f"`{name}` is left out: {reason}." for name, reason in encoder.left_out.items()]
        require_memory(len(frame), len(encoder.columns))
        inputs = inputs_of(frame, encoder, self.features, takes_columns)
        predictor = self._fit_hazard(rows, inputs, encoder) if is_hazard else self._fit_labels(rows, inputs)
        spells = min(len(rows), self.overview.spells)
        recipe = {name: getattr(self.recipe, name) for name in ("estimator", "censoring", "width")}
        return Model(self._card(spells, events), encoder, predictor, takes_columns, recipe=recipe)

    def _span(self, time: float) -> str:
        return span(time, self.overview.unit)

    def _fetch(self, rows: str, columns: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        linear = self.recipe.estimator == "linear"
        subject = {} if linear else {"subject_id": "subject_id"}
        columns = columns | subject | {"stands_for": "stands_for"}
        return one_row_each(
            *fetch_with_features(self.study, rows, columns, self.features, ordered=not linear)
        )

    @cached_property
    def on_landmarks(self) -> bool:
        return is_landmarks(self.study)

    @cached_property
    def periods(self) -> Periods:
        periods = self.recipe.periods
        return (
            periods
            if self.recipe.width
            else with_bursts(self.study.without_terms(), periods, self.overview.unit)
        )

    def _fetch_spans(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        spans = spans_sql(self.study.without_terms(), self.periods)
        rows, frame = self._fetch(spans, _SPANS_WITH_CAUSES)
        if rows.empty:
            raise self._too_short(0)
        return rows, frame

    def _too_short(self, periods: int) -> AtriskError:
        covered, wanted = (
            self._span(self.periods.edges[periods] * self.periods.width),
            self._span(self.recipe.reach),
        )
        return AtriskError(
            f"{self.study.name} covers only {covered} in whole periods, so the risk at {wanted} cannot be "
            "estimated. Use a shorter horizon."
        )

    def _fit_hazard(self, rows: pd.DataFrame, inputs: Inputs, encoder: FeatureEncoder) -> HazardCurve:
        periods, estimator = self.periods, self.recipe.estimator
        causes = sorted(rows["competing"].dropna().unique())
        by_cause = _by_cause(rows, causes)
        unobserved = self._unobserved(by_cause)
        if not self.recipe.is_built_in:
            person_periods = int((by_cause[0].last - by_cause[0].first + 1).sum())
            require_memory(person_periods, inputs.shape[1] + periods.count)
        later = self._later(by_cause[0].events(periods.count)[: periods.to_horizon].sum(), encoder, causes)
        return fit_hazard_curve(
            estimator, inputs, by_cause, _subjects(rows), periods, unobserved, self._repeats(), later
        )

    def _later(self, events: int, encoder: FeatureEncoder, causes: list[str]) -> list[borrowing.Later]:
        """For each cause, if it is worth borrowing from.

        A landmark's later events are other landmarks' own.
        """
        is_worth_it = events <= borrowing.MOST_EVENTS and 0 < len(encoder.columns) <= borrowing.MOST_COLUMNS
        if self.recipe.estimator != "auto" or not is_worth_it or self.on_landmarks:
            return []
        horizon = self.periods.whole_to_horizon * self.periods.width
        periods = Periods(_LATER_PERIODS, horizon / _LATER_PER_HORIZON, _LATER_PER_HORIZON)
        spans = spans_sql(self.study.without_terms(), periods)
        rows, frame = self._fetch(
            f"select * from ({spans}) as spans where last_period > {periods.to_horizon}", _SPANS_WITH_CAUSES
        )
        matrix = encoder.transform(frame)
        return [
            borrowing.Later(matrix, spans.within(periods.to_horizon + 1, periods.count)[1])
            for spans in _by_cause(rows, causes)
        ]

    def _repeats(self) -> float:
        """How many landmarks within the curve one event ends, on average."""
        if not self.on_landmarks:
            return 1.0
        found = self.study.warehouse.query(
            f"select count(*) as n from {self.study.relation} where exit_type = 'event' and duration <= "
            f"{self.recipe.reach!r} group by subject_id, exit_at"
        )
        return float(found["n"].mean()) if len(found) else 1.0

    def _unobserved(self, by_cause: list[Spans]) -> list[int]:
        periods = self.periods.count
        observed = by_cause[0].events(periods) + by_cause[0].survivors(periods) > 0
        covered = int(np.flatnonzero(observed)[-1]) + 1
        # If the last spells all ended, the curve is known to be flat from there on.
        if covered < periods and by_cause[-1].survivors(periods)[covered - 1] > 0:
            self.known_to = self.periods.edges[covered] * self.periods.width
            # Time after every term needs no follow-up.
            if has_spell(self.study, f"coalesce({TERM} > {float(self.known_to) * (1 + 1e-12)!r}, true)"):
                raise self._too_short(covered)
        if gaps := (np.flatnonzero(~observed[:covered]) + 1).tolist():
            self.notes.append(
                f"Nobody was at risk in {len(gaps):,} of the {periods:,} periods, because of late entry. "
                "Their hazard is taken as 0, so risks are conditional on surviving them."
            )
        return gaps

    def _fetch_labels(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        horizon, is_ipcw = float(self.recipe.horizon), self.recipe.construction == "ipcw"
        if is_ipcw and features_tell_maturity(self.study, self.features, horizon):
            is_ipcw = False
            self.notes.append(
                "Spells too young for the horizon are left out: the features single them out, and of them "
                "ipcw would see only the events."
            )
        label, weight = ("ipcw_label", "ipcw_weight") if is_ipcw else ("label", "label_weight")
        # Among mature spells the only censoring is dropout, which is all that label_weight corrects.
        eligible = self.study if is_ipcw else self.study.where(f"coalesce(followup >= {horizon!r}, true)")
        with censoring_bands(
            eligible, self.features, horizon, self.recipe.censoring, set_aside=True
        ) as banded:
            study = banded.study
            if banded.weights_by:
                self.notes.append("Censoring is modelled on the features, so the weights depend on them.")
            if banded.unobservable:
                study = study.where(f"{BAND} <> {UNOBSERVABLE}")
                self.notes.append(
                    f"{banded.unobservable:,} spells are left out: hardly any with their features were "
                    "followed to the horizon. A hazard model can use them."
                )
            observed = study.where("coalesce(followup, 0) >= 0")
            labels = observed.sql(
                "labels", horizon=horizon, weights_by=banded.weights_by, keep=["stands_for"]
            )
            rows, frame = self._fetch(
                f"select * from ({labels}) as labels where label_status <> 'late_entry'",
                {
                    "event": label,
                    "weight": f"{weight} / stands_for",
                    "unknown": "label_status = 'unknown_followup'",
                },
            )
        self._check_labels(rows)
        known = rows["event"].notna()
        return rows[known], frame[known]

    def _check_labels(self, rows: pd.DataFrame) -> None:
        name, late = self.study.name, self.overview.late_entrants
        if late == self.overview.spells:
            raise AtriskError(f"Every spell of {name} enters late, so none has a label. Fit a hazard model.")
        if late:
            self.notes.append(
                f"{late:,} late entrants have no label and are left out. A hazard model uses them."
            )
        if self.recipe.construction == "fixed_horizon" and rows["unknown"].any():
            raise AtriskError(
                f"{name} has no `followup`, so a spell censored early may be young or may have dropped "
                "out, and a fixed-horizon label is unknown. Fit an ipcw or a hazard model, or give the study "
                "`followup`."
            )
        # The weights average 1 exactly when somebody's outcome at the horizon can be seen.
        if rows.empty or rows["weight"].mean() < 1 - 1e-9:
            raise AtriskError(
                f"Follow-up in {name} ends before {self._span(self.recipe.horizon)}, so the risk by then "
                "cannot be estimated from labels. Use a shorter horizon."
            )

    def _fit_labels(self, rows: pd.DataFrame, inputs: Inputs) -> classifiers.Classifier:
        label, weight = rows["event"].to_numpy(int), rows["weight"].to_numpy(float)
        if self.recipe.is_built_in or not inputs.shape[1]:
            return fit_logistic(self.recipe.estimator, np.asarray(inputs), label, weight, _subjects(rows))
        return classifiers.fit_classifier(self.recipe.estimator, inputs, label, weight, _subjects(rows))

    def _card(self, spells: int, events: int) -> ModelCard:
        declared = self.study.declared
        event = declared.get("event_name", f"the event of {self.study.name}")
        start = declared.get("origin_name", "the landmark" if self.on_landmarks else "the origin")
        within = self._span(self.recipe.horizon)
        return ModelCard(
            construction=self.recipe.construction,
            estimator=classifiers.name_of(self.recipe.estimator),
            sentence=f"The label is 1 if {event} happens within {within} of {start}.",
            horizon=float(self.recipe.horizon),
            curve_to=float(min(self.recipe.reach, self.known_to)),
            unit=self.overview.unit,
            study=self.study.name,
            feature_model=self.study.features_name,
            features=self.features,
            as_of=self.overview.as_of,
            n_spells=spells,
            n_events=events,
            notes=self.notes,
            has_terms=self.study.has_terms,
            given_name=self.recipe.given_name,
            id=uuid.uuid4().hex[:12],
            versions={library: version(library) for library in _LIBRARIES},
        )


def _by_cause(rows: pd.DataFrame, competing: list[str]) -> list[Spans]:
    by_cause = [spans_of(rows)]
    for cause in competing:
        by_cause.append(
            by_cause[-1].for_next_cause((rows["competing"] == cause).to_numpy(bool, na_value=False))
        )
    return by_cause


def _subjects(rows: pd.DataFrame) -> np.ndarray:
    """Linear fits hold nothing out, so they fetch no subjects."""
    return rows["subject_id"].to_numpy() if "subject_id" in rows else np.arange(len(rows))
