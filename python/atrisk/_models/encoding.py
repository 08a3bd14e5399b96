"""Turns a table of features into a matrix of finite numbers, the same way for every batch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from atrisk._models.saving import saved_as
from atrisk.errors import AtriskError

# The commonest levels of a category get a column each; the others share the all-zero row.
MAX_LEVELS = 100
# No encoded value is larger. Trees take 32-bit floats.
_LARGEST = 1e30

Kind = Literal["number", "category", "empty", "unsupported"]

_KINDS: dict[str, Kind] = {
    "floating": "number",
    "integer": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "boolean": "number",
    "string": "category",
    "categorical": "category",
}


def kind_of(values: pd.Series) -> Kind:
    if values.isna().all():
        return "empty"
    return _KINDS.get(pd.api.types.infer_dtype(values, skipna=True), "unsupported")


def _as_numbers(values: pd.Series) -> np.ndarray:
    return values.to_numpy(dtype=float, na_value=np.nan)


@saved_as("number")
@dataclass(frozen=True)
class Number:
    """A numeric feature, standardised. A missing or infinite value takes the mean."""

    name: str
    mean: float
    scale: float
    has_missing: bool
    # Amounts and counts are so skewed that a straight line follows only the largest few,
    # so they also get a column of log(1 + value / log_unit).
    log_unit: float | None

    @classmethod
    def learn(cls, name: str, values: pd.Series) -> Number | None:
        numbers = _as_numbers(values)
        finite = np.isfinite(numbers)
        has_missing = not finite.all()
        known = numbers[finite] if has_missing else numbers
        if not len(known):
            return None
        low, high = known.min(), known.max()
        if low == high:
            return cls(name, float(low), 1.0, True, None) if has_missing else None
        # A power of two divides exactly, and keeps the sums and squares of huge values finite.
        unit = math.ldexp(0.5, math.frexp(max(-low, high))[1])
        mean, scale = float((known / unit).mean() * unit), float((known / unit).std() * unit)
        skewed = low >= 0 and scale > mean and bool(((known > low) & (known < high)).any())
        return cls(
            name, mean, scale, has_missing, float(np.median(known[known > 0] / 2) * 2) if skewed else None
        )

    @property
    def typical(self) -> float:
        return self.mean

    @property
    def columns(self) -> list[str]:
        logged = [f"log({self.name})"] if self.log_unit else []
        return [self.name, *logged, *([f"{self.name} is missing"] if self.has_missing else [])]

    def write(self, values: pd.Series, out: np.ndarray) -> None:
        numbers = _as_numbers(values)
        missing = ~np.isfinite(numbers)
        if missing.any():
            numbers = np.where(missing, self.mean, numbers)
        with np.errstate(over="ignore"):
            np.subtract(
                numbers / 2, self.mean / 2, out=out[:, 0]
            )  # Halves, so that the difference is finite.
            out[:, 0] /= self.scale / 2
            np.clip(out[:, 0], -_LARGEST, _LARGEST, out=out[:, 0])
            if self.log_unit:
                out[:, 1] = np.log1p(np.clip(numbers / self.log_unit, 0, _LARGEST))
        if self.has_missing:
            out[:, -1] = missing


@saved_as("category")
@dataclass(frozen=True)
class Category:
    """A text feature, one column per level. Missing is a level of its own."""

    name: str
    levels: list[str]
    has_missing: bool
    commonest: str | None = None

    @property
    def typical(self) -> str:
        return self.commonest or self.levels[0]

    @classmethod
    def learn(cls, name: str, values: pd.Series) -> Category | None:
        counts = values.astype("string").value_counts()
        # A level seen once says nothing about another row, and this is what keeps ids out.
        repeated = counts[counts > 1].sort_index().sort_values(ascending=False, kind="stable")
        if repeated.empty or repeated.iloc[0] == len(values):
            return None
        return cls(name, sorted(repeated.index[:MAX_LEVELS]), bool(values.isna().any()), repeated.index[0])

    @property
    def columns(self) -> list[str]:
        missing = [f"{self.name} is missing"] if self.has_missing else []
        return [*(f"{self.name}={level}" for level in self.levels), *missing]

    def write(self, values: pd.Series, out: np.ndarray) -> None:
        own, distinct = pd.factorize(values)
        codes = np.r_[pd.Index(self.levels).get_indexer(distinct.astype("string")), -1][own]
        rows = np.flatnonzero(codes >= 0)
        out[rows, codes[rows]] = 1
        if self.has_missing:
            out[:, -1] = values.isna()

    def new_levels(self, values: pd.Series) -> list[str]:
        return sorted(set(values.dropna().astype("string").unique()) - set(self.levels))


@saved_as("encoder")
@dataclass(frozen=True)
class FeatureEncoder:
    """What was learnt from the training table. Nothing is learnt from a batch that is scored."""

    features: list[Number | Category]
    left_out: dict[str, str]

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> FeatureEncoder:
        features: list[Number | Category] = []
        left_out = {}
        for name, values in frame.items():
            kind = kind_of(values)
            if kind == "empty":
                left_out[name] = "it has no values"
            elif kind == "unsupported":
                left_out[name] = "it is not a number, a boolean or text"
            elif feature := (Number if kind == "number" else Category).learn(name, values):
                features.append(feature)
            elif kind == "category" and values.nunique() > 1:
                left_out[name] = "no value occurs twice"
            else:
                left_out[name] = "it is constant"
        return cls(features, left_out)

    @property
    def names(self) -> list[str]:
        """The columns that a frame must have."""
        return [feature.name for feature in self.features]

    @property
    def columns(self) -> list[str]:
        """The columns of the matrix."""
        return [column for feature in self.features for column in feature.columns]

    def check(self, frame: pd.DataFrame, also: Sequence[str] = ()) -> None:
        """Refuses a frame that lacks a feature or one of `also`, or in which a feature changed kind."""
        kinds = {f.name: "number" if isinstance(f, Number) else "category" for f in self.features}
        faults = []
        for name in dict.fromkeys([*kinds, *also]):
            copies = int((frame.columns == name).sum())
            if copies != 1:
                faults.append(f"`{name}` {'occurs twice' if copies else 'is missing'}")
            elif name in kinds and kind_of(frame[name]) not in (kinds[name], "empty"):
                faults.append(f"`{name}` was a {kinds[name]} and is now {frame[name].dtype}")
        if faults:
            raise AtriskError(
                f"The features are not those that the model was trained on: {'; '.join(faults)}. "
                "Restore these columns, or fit the model again."
            )

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        matrix = np.zeros((len(frame), len(self.columns)), order="F")
        start = 0
        for feature in self.features:
            end = start + len(feature.columns)
            feature.write(frame[feature.name], matrix[:, start:end])
            start = end
        return matrix

    def new_levels(self, frame: pd.DataFrame) -> dict[str, list[str]]:
        """Per category, the levels in the frame that have no column: unseen, or too rare in training."""
        found = {f.name: f.new_levels(frame[f.name]) for f in self.features if isinstance(f, Category)}
        return {name: levels for name, levels in found.items() if levels}
