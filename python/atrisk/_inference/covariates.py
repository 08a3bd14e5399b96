"""Columns of a table as the numbers that a Cox model is fitted on."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from atrisk._inference.matrices import CACHED_ROWS
from atrisk._models.encoding import Category, FeatureEncoder, Number
from atrisk.errors import AtriskError

MAX_LEVELS = 200
MAX_COEFFICIENTS = 500
MAX_CELLS = 400_000_000  # Spells times coefficients; 8 bytes each.
MAX_MAGNITUDE = 1e100
MISSING_RULES = ("error", "drop", "indicator")
NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
TIME_KINDS = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "interval", "period"}


class Design:
    """The encoder as a Cox model needs it: own units, reference levels, and no guess at an unseen value."""

    def __init__(
        self,
        table: pd.DataFrame,
        is_event: np.ndarray,
        categorical: Sequence[str],
        reference: Mapping[str, Any],
        missing: str,
    ) -> None:
        #: The levels of each category, starting with its reference. NULL is a level.
        self._levels = {
            name: _levels(table[name], is_event, reference)
            for name in table.columns
            if name in categorical or name in reference or not _is_number(table[name])
        }
        self._binary = {
            name for name in table.columns if name not in self._levels and _is_binary(table[name])
        }
        self.terms: list[Number | Category] = [
            Category(name, [str(code) for code in range(1, max(2, len(self._levels[name])))], False)
            if name in self._levels
            else _number(table[name], missing)
            for name in table.columns
        ]
        self.labels = [label for term in self.terms for label in self._labels(term)]
        self.term_of_column = np.repeat(
            np.arange(len(self.terms)), [len(term.columns) for term in self.terms]
        )
        if len(self.labels) > MAX_COEFFICIENTS or len(self.labels) * len(table) > MAX_CELLS:
            raise AtriskError(
                f"cox: {len(self.labels):,} coefficients on {len(table):,} spells is over the limit of "
                f"{MAX_COEFFICIENTS:,} coefficients and {MAX_CELLS:,} spells times coefficients. "
                "Use fewer covariates, or move a category with many levels to `strata`."
            )
        self._encoder = FeatureEncoder(self.terms, {})
        self._centre: Any = None  # The means of the first table that is encoded, which is the spells'.

    def level_labels(self, name: str) -> list[str]:
        """Of a category, starting with its reference. A number has none."""
        levels = self._levels[name][name] if name in self._levels else []
        return [f"{name}={'NULL' if pd.isna(level) else level}" for level in levels]

    def _labels(self, term: Number | Category) -> list[str]:
        if isinstance(term, Category):
            return self.level_labels(term.name)[1:] or [term.name]
        return [term.name, f"{term.name}=NULL"][: len(term.columns)]

    def encode(self, table: pd.DataFrame, order: np.ndarray) -> np.ndarray:
        """The rows of `table` in `order`, centred, with NaN for a missing number or an unknown level."""
        matrix = self._matrix(table)
        if self._centre is None:
            self._centre = matrix.mean(axis=0)
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        x = np.empty(matrix.shape)
        for start in range(0, len(x), CACHED_ROWS):  # Transposing is quick only within the cache.
            rows = slice(start, start + CACHED_ROWS)
            x[place[rows]] = matrix[rows] - self._centre
        return x

    def contrast(self, x: np.ndarray, column: int) -> np.ndarray:
        """`x` under the two settings that a column's hazard ratio compares."""
        siblings = self.term_of_column == self.term_of_column[column]
        term, pair = self.terms[self.term_of_column[column]], np.array([x, x])
        if isinstance(term, Category):
            pair[:, :, siblings] = -self._centre[siblings]
        elif self.labels[column] != term.name:
            pair[:, :, column] = -self._centre[column]
        elif term.name in self._binary:
            pair[:, :, column] = -term.mean - self._centre[column]
        pair[1, :, column] += 1.0
        return pair

    def _matrix(self, table: pd.DataFrame) -> np.ndarray:
        values = {
            name: find_groups(table[[name]], self._levels[name])
            if name in self._levels
            else _as_floats(table[name])
            for name in self._encoder.names
        }
        matrix = self._encoder.transform(pd.DataFrame(values, copy=False))
        for index, term in enumerate(self.terms):
            first = np.searchsorted(self.term_of_column, index)
            if isinstance(term, Category):
                matrix[values[term.name] < 0, first] = np.nan
                continue
            matrix[:, first] *= term.scale
            if not term.has_missing:
                matrix[np.isnan(values[term.name]), first] = np.nan
        return matrix


def number_groups(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's code, and the distinct rows in sorted order. NULL is a value, and comes last."""
    codes = np.zeros(len(table), dtype=np.int64)
    for position, name in enumerate(table.columns):
        try:
            own, levels = pd.factorize(table[name], sort=True)
        except TypeError as error:
            raise AtriskError(
                f"`{name}` holds lists, records or intervals. Make it a number or text."
            ) from error
        own[own < 0] = len(levels)
        codes = own if position == 0 else pd.factorize(codes * (len(levels) + 1) + own, sort=True)[0]
    example = np.zeros(codes.max() + 1, dtype=np.int64)
    example[codes] = np.arange(len(codes))
    return codes, table.iloc[example].reset_index(drop=True)


def find_groups(table: pd.DataFrame, groups: pd.DataFrame) -> np.ndarray:
    """Each row's position in `groups`, or -1."""
    if table.empty:  # No rows, or no columns and so one group.
        return np.zeros(len(table), dtype=np.int64)
    codes, distinct = number_groups(table)
    known = {key: position for position, key in enumerate(_keys(groups))}
    return np.array([known.get(key, -1) for key in _keys(distinct)])[codes]


def _keys(groups: pd.DataFrame) -> list[tuple]:
    return list(groups.astype(object).where(groups.notna(), None).itertuples(index=False, name=None))


def _is_number(column: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(column)
    if kind in TIME_KINDS:
        raise AtriskError(
            f"cox: `{column.name}` holds dates or times. Turn it into a number in SQL, "
            "or list it in `categorical` or `strata`."
        )
    return kind in NUMBER_KINDS


def _as_floats(column: pd.Series) -> np.ndarray:
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise AtriskError(f"cox: `{column.name}` must hold numbers, as it does in the study.") from error
    if max(np.fmax.reduce(values, initial=0.0), -np.fmin.reduce(values, initial=0.0)) > MAX_MAGNITUDE:
        raise AtriskError(
            f"cox: `{column.name}` has values that are infinite or beyond {MAX_MAGNITUDE:g}. "
            "Look for a division by zero, and make such values NULL."
        )
    return values


def _is_binary(column: pd.Series) -> bool:
    values = _as_floats(column)
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _number(column: pd.Series, missing: str) -> Number:
    values = _as_floats(column)
    n_missing = np.count_nonzero(np.isnan(values))
    known = values[~np.isnan(values)] if n_missing else values
    if n_missing and missing == "error":
        raise AtriskError(
            f"cox: `{column.name}` is missing for {n_missing:,} of {len(column):,} spells. Fill it in SQL, "
            "or pass missing='drop' to leave those spells out, or missing='indicator' to keep them with a "
            "coefficient of their own."
        )
    # A power of two divides and multiplies back exactly.
    scale = math.ldexp(1, math.frexp(max(known.max(initial=0), -known.min(initial=0)))[1])
    return Number(str(column.name), float(known.mean()) if len(known) else 0.0, scale, bool(n_missing), None)


def _levels(column: pd.Series, is_event: np.ndarray, reference: Mapping[str, Any]) -> pd.DataFrame:
    name = str(column.name)
    codes, levels = number_groups(column.to_frame())
    if len(levels) > MAX_LEVELS:
        raise AtriskError(
            f"cox: `{name}` has {len(levels):,} levels, and the limit is {MAX_LEVELS}. "
            "Merge its rare levels, cast it if it holds numbers, or move it to `strata`."
        )
    first = codes[is_event].min()  # Against a level with no events, every hazard ratio would be infinite.
    if name in reference:
        first = find_groups(pd.DataFrame({name: [reference[name]]}), levels)[0]
        if first < 0:
            raise AtriskError(
                f"cox: the reference {reference[name]!r} is not a level of `{name}`. "
                f"Choose one of {levels[name].tolist()}."
            )
    return levels.iloc[[first, *np.delete(np.arange(len(levels)), first)]]
