"""A fitted model: features in, risks out."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from atrisk._display import card_html, features_line
from atrisk._models import saving
from atrisk._models.classifiers import Classifier, probability
from atrisk._models.encoding import FeatureEncoder
from atrisk._models.hazard import HazardCurve, Inputs
from atrisk._models.saving import saved_as
from atrisk._study_rows import checked_horizon
from atrisk.errors import AtriskError, AtriskWarning
from atrisk.warehouse._frames import as_frame

# Risks are computed in blocks of about this many values, which bounds the memory of any prediction.
_BLOCK_VALUES = 2**18


@saved_as("card")
@dataclass(frozen=True)
class ModelCard:
    """What a model predicts, and what it was trained on."""

    construction: str
    estimator: str
    # The label in words.
    sentence: str
    horizon: float
    # How far a hazard model's curve reaches. Other models know only their horizon.
    curve_to: float
    unit: str
    study: str
    feature_model: str | None
    features: list[str]
    as_of: str | None
    n_spells: int
    n_events: int
    notes: list[str]
    versions: dict[str, str]
    # Tells this fit from any other. Each score carries it as `model_id`.
    id: str = field(compare=False)

    @property
    def name(self) -> str:
        """The value of `model` in tables of predictions: `hazard`, `ipcw_boosted`."""
        return model_name(self.construction, self.estimator)


def model_name(construction: str, estimator: str) -> str:
    return construction if estimator == "linear" else f"{construction}_{estimator}"


@saved_as("model")
@dataclass(frozen=True, repr=False)
class Model:
    """A fitted model. `card` says what it predicts, and what it was trained on."""

    card: ModelCard
    encoder: FeatureEncoder
    predictor: HazardCurve | Classifier
    # A pipeline that picks its own columns gets them as they are, not encoded.
    takes_columns: bool
    # What the features looked like over the study, as JSON.
    history: str | None = None

    def __repr__(self) -> str:
        return f"<atrisk model {self.card.name}: {self.card.sentence}>"

    def _repr_html_(self) -> str:
        card = self.card
        trained = f"Trained on {card.n_spells:,} spells of {card.study}" + (
            f", as of {card.as_of}." if card.as_of else "."
        )
        return card_html(
            f"Model {card.name} {card.id}",
            [card.sentence, trained, features_line(card.features)],
            None,
            card.notes,
        )

    @property
    def has_curve(self) -> bool:
        """Whether it answers every horizon up to its own."""
        return isinstance(self.predictor, HazardCurve)

    def predict(
        self,
        frame: pd.DataFrame,
        horizon: float | None = None,
        given_survival_to: float | Sequence[float] | np.ndarray = 0,
    ) -> np.ndarray:
        """For each row, the risk of the event within the horizon, which defaults to the model's own.

        With `given_survival_to` (a time, or one per row) the horizon starts there, for a spell that is still
        at risk. Where it would end beyond the curve, the risk is NaN.
        """
        return self._risks(frame, [self.card.horizon if horizon is None else horizon], given_survival_to)[
            :, 0
        ]

    def predict_curve(self, frame: pd.DataFrame, horizons: Sequence[float] | None = None) -> pd.DataFrame:
        """The frame's rows by horizons. The default is the end of each period."""
        if horizons is None:
            width = self.predictor.width if self.has_curve else self.card.horizon
            ends = width * np.arange(1, math.ceil(self.card.curve_to / width))
            horizons = [*ends, self.card.curve_to]
        frame = _as_pandas(frame)
        risks = self._risks(frame, list(horizons), 0)
        return pd.DataFrame(risks, index=frame.index, columns=pd.Index(horizons, name="horizon"))

    def save(self, path: str | Path) -> None:
        """Writes a file that `atrisk.load_model` opens."""
        saving.write(self, path)

    def _risks(self, frame: pd.DataFrame, horizons: list[float], given_survival_to: object) -> np.ndarray:
        frame = _as_pandas(frame)
        self.check_features(frame)
        times = np.array([self.check_horizon(horizon) for horizon in horizons])
        survived = self._checked_survival(given_survival_to, len(frame))
        for name, levels in self.encoder.new_levels(frame).items():
            warnings.warn(describe_new_levels(name, levels), NewLevelWarning, stacklevel=3)
        has_gaps = isinstance(self.predictor, HazardCurve) and self.predictor.unobserved and len(times)
        if has_gaps and (crossing := int(self.predictor.crosses_gap(survived, times.max()).sum())):
            warnings.warn(
                f"For {crossing:,} rows, the horizon takes in times at which nobody was at risk in training. "
                "Their risks are conditional on surviving those.",
                AtriskWarning,
                stacklevel=3,
            )

        risks = np.empty((len(frame), len(times)))
        rows = max(1, _BLOCK_VALUES // max(len(times), len(self.encoder.columns) // 8, 4))
        for start in range(0, len(frame) if len(times) else 0, rows):
            block = slice(start, start + rows)
            inputs = inputs_of(frame.iloc[block], self.encoder, self.card.features, self.takes_columns)
            if isinstance(self.predictor, HazardCurve):
                risks[block] = self.predictor.risk(inputs, times, survived[block])
            else:
                risks[block] = probability(self.predictor, inputs)[:, None]
        risks[survived[:, None] + times > self.card.curve_to * (1 + 1e-12)] = np.nan
        return risks

    def check_features(self, frame: pd.DataFrame) -> None:
        """Raises if the frame lacks a feature, or has one of another kind."""
        if not isinstance(frame, pd.DataFrame):
            raise AtriskError(
                f"The features are a {type(frame).__name__}. Pass a pandas DataFrame with the columns "
                f"{', '.join(self.card.features)}."
            )
        self.encoder.check(frame, also=self.card.features)

    def check_horizon(self, horizon: object) -> float:
        """Raises unless the model answers this horizon."""
        time, card = checked_horizon(horizon), self.card
        if not self.has_curve and time != card.horizon:
            raise AtriskError(
                f"This {card.construction} model knows only the horizon {card.horizon:g}, not {time:g}. "
                f"Fit one for {time:g}, or a hazard model, which answers every horizon up to its own."
            )
        if time > card.curve_to:
            raise AtriskError(
                f"This model's curve ends at {card.curve_to:g} {card.unit}s, before the horizon {time:g}. "
                f"Fit it again with horizon={time:g}."
            )
        return time

    def _checked_survival(self, given_survival_to: object, rows: int) -> np.ndarray:
        remedy = "given_survival_to must be a time of 0 or more, or one such time for each row."
        try:
            survived = np.broadcast_to(np.asarray(given_survival_to, dtype=float), rows)
        except (TypeError, ValueError) as error:
            raise AtriskError(remedy) from error
        if not (survived >= 0).all():
            raise AtriskError(remedy)
        if survived.any() and not self.has_curve:
            raise AtriskError(
                f"A {self.card.construction} model gives the risk from the origin only. For spells that have "
                "already run for a while, fit a hazard model, or train on landmarks."
            )
        return survived


def load_model(path: str | Path, trusted: Sequence[str] = ()) -> Model:
    """Opens a saved model. `trusted` names further types that your own estimator holds."""
    return saving.read(path, trusted)


def _as_pandas(frame: Any) -> Any:
    is_other_frame = not isinstance(frame, pd.DataFrame | pd.Series) and hasattr(frame, "__arrow_c_stream__")
    return as_frame(pa.table(frame)) if is_other_frame else frame


class NewLevelWarning(AtriskWarning):
    """A category holds a level that the model has no column for."""


def describe_new_levels(name: str, levels: list[str]) -> str:
    more = f" and {len(levels) - 5} more" if len(levels) > 5 else ""
    return (
        f"`{name}` has levels unseen or rare in training: {', '.join(map(repr, levels[:5]))}{more}. "
        "They are scored as none of the known levels."
    )


def inputs_of(
    frame: pd.DataFrame, encoder: FeatureEncoder, columns: list[str], takes_columns: bool
) -> Inputs:
    return frame[columns] if takes_columns else encoder.transform(frame)
