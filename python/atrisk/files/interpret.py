"""Give a grid's columns their types, with evidence from the whole file."""

import functools
from collections.abc import Iterator
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from atrisk.files import dates, numbers, times
from atrisk.files.column import ColumnError, TextColumn, Unreadable
from atrisk.files.flags import read_flags, recognise_flags
from atrisk.files.grid import Grid
from atrisk.files.options import FileOptions

Kind = Literal["text", "time", "flag", "number", "time_or_flag", "auto"]

_SAMPLE_ROWS = 20_000
_MOSTLY = 0.8  # with this share of its distinct values of one kind, the rest of a column are mistakes
_CODE = r'^(0\d+|\d{16,}|="\d+")$'  # postcodes and account numbers


class Interpreter:
    def __init__(self, grid: Grid, options: FileOptions, this_year: int, timezone: str) -> None:
        self._grid = grid
        self._options = options
        self._this_year = this_year
        self._timezone = timezone

    def read(self, index: int, kind: Kind) -> pa.Array:
        typed = _keep_type(self._grid.columns[index], kind)
        if typed is not None:
            return typed
        column = self._text_column(index)
        if kind == "auto":
            kind = self._likely_kind(column)
        elif kind == "time_or_flag":
            first = column.values.drop_null()[:1]
            kind = "flag" if len(recognise_flags(first).drop_null()) else "time"

        if kind == "flag":
            return read_flags(column)
        if kind == "number":
            return numbers.read_numbers(
                column, self._options.decimal, self._file_marks(), self._grid.usual_decimal
            )
        if kind == "time":
            order, notes = self._options.date_order, self._grid.notes
            return times.read_times(column, order, self._file_orders, self._this_year, self._timezone, notes)
        return column.text()

    def read_if_possible(self, index: int) -> pa.Array | None:
        """For a column that nobody asked for by name, a fault is a note and not a refusal."""
        try:
            return self.read(index, "auto")
        except ColumnError as error:
            self._grid.notes.append(f"Left out a column. {error}")
            return None

    def _text_column(self, index: int) -> TextColumn:
        header, cells = self._grid.headers[index], self._grid.columns[index]
        if pa.types.is_floating(cells.type):
            cells = numbers.narrow(_without_nan(cells))
        try:
            cells = cells.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise Unreadable(header, f" has the type {cells.type}. Export it as text.") from error
        return TextColumn(header, cells, self._grid.row_numbers, self._options.missing)

    def _likely_kind(self, column: TextColumn) -> Kind:
        values = column.values.drop_null()
        sample = values[:_SAMPLE_ROWS]
        if not len(values) or pc.any(pc.match_substring_regex(values, _CODE)).as_py():
            return "text"
        if _share(numbers.is_number(sample)) > _MOSTLY:
            return "number"
        if _share(times.is_time(sample, self._this_year)) > _MOSTLY:
            return "time"
        # A column of F alone is more likely a sex than a flag, and one of NO a country.
        flags = recognise_flags(sample)
        return "flag" if not flags.null_count and len(flags.unique()) == 2 else "text"

    @functools.cached_property
    def _samples(self) -> list[tuple[int, Kind, TextColumn]]:
        """The start of each column of text, asked for or not, with its index and likely kind."""
        texts = [index for index, cells in enumerate(self._grid.columns) if cells.type == pa.string()]
        heads = {index: self._text_column(index).head(_SAMPLE_ROWS) for index in texts}
        return [(index, self._likely_kind(head), head) for index, head in heads.items()]

    def _file_marks(self) -> Iterator[str]:
        for _, kind, sample in self._samples:
            if kind == "number":
                yield from numbers.shown_marks(sample.values)

    def _file_orders(self, separators: set[str]) -> set[str]:
        """The orders that suit every date column. Empty if the columns disagree."""
        orders = set(dates.ORDERS)
        for index, kind, _ in self._samples:
            if kind == "time":
                orders &= times.possible_orders(self._text_column(index), separators, self._this_year)
        return orders


def _keep_type(cells: pa.Array, kind: Kind) -> pa.Array | None:
    """A Parquet column whose own type answers the request."""
    if pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type):
        return times.simplest(cells) if kind in ("time", "time_or_flag", "auto") else None
    if pa.types.is_boolean(cells.type):
        return cells if kind in ("flag", "time_or_flag", "auto") else None
    if kind not in ("number", "auto"):
        return None
    if pa.types.is_signed_integer(cells.type):
        return cells.cast(pa.int64())
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        doubles = _without_nan(cells)
        return None if pc.any(pc.is_inf(doubles)).as_py() else numbers.narrow(doubles)
    return None


def _without_nan(cells: pa.Array) -> pa.Array:
    doubles = cells.cast(pa.float64())
    return pc.if_else(pc.is_nan(doubles), None, doubles)


def _share(marks: pa.Array) -> float:
    return (pc.sum(marks).as_py() or 0) / len(marks)
