"""Finds the table among the rows of a text file or a sheet."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from atrisk.errors import AtriskError
from atrisk.warehouse._names import match_key

MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 100
_PADDING = " \t\r\n\x00\x1a\u00a0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class FileOptions:
    """What settles a file that does not speak for itself. Each is worked out from it when left empty."""

    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    decimal: str | None = None  # "point" or "comma"
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # further spellings of an empty cell


@dataclass
class Grid:
    """Columns under their headers, not yet interpreted."""

    headers: list[str]
    columns: list[pa.Array]
    row_numbers: np.ndarray  # as the user's editor counts them
    lengths: np.ndarray | None = None  # the cells that each row of text had
    usual_decimal: str | None = "point"  # what this kind of file implies when its numbers do not say
    notes: list[str] = field(default_factory=list)

    def keep(self, rows: np.ndarray) -> None:
        if not rows.all():
            self.columns, self.row_numbers = (
                [column.filter(rows) for column in self.columns],
                self.row_numbers[rows],
            )
            self.lengths = None if self.lengths is None else self.lengths[rows]


class Header(NamedTuple):
    score: tuple[int, int, int]  # wanted names, then one row before two, then filled cells
    first: int
    last: int
    names: list[str]


def trim(cells: pa.Array) -> pa.Array:
    """Cells without their padding, and NULL where nothing else is left."""
    trimmed = pc.utf8_trim(cells, _PADDING)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> Header:
    """The row with most of the wanted names. In two rows, a name may be in either, or be both joined."""
    keys, best = {match_key(name) for name in wanted}, Header((0, 0, 0), 0, 0, [])
    texts = [[cell.strip(_PADDING) for cell in row[: MAX_COLUMNS + 1]] for row in rows]
    for index, row in enumerate(texts):
        groups: Iterable[str] = itertools.accumulate(row, lambda group, cell: cell or group, initial="")
        groups = itertools.islice(groups, 1, None)
        pairs = list(itertools.zip_longest(row, groups, *texts[index + 1 : index + 2], fillvalue=""))
        joined = [
            next(
                (name for name in (f"{group} {''.join(low)}", *low, high) if match_key(name) in keys),
                "".join(low) or high,
            )
            for high, group, *low in pairs
        ]
        for last, names in [(index, row), (index + 1, joined)]:
            score = len(keys.intersection(map(match_key, names))), index - last, sum(map(bool, names))
            best = Header(score, index, last, names) if score > best.score else best
        if best.score[:2] == (len(keys), 0):
            break
    return best


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise AtriskError(
            f"The file has too many columns: the limit is {MAX_COLUMNS:,}. Export only those you need."
        )


def to_grid(rows: Iterable[Sequence[str]], header: Header) -> Grid:
    """Cuts rows into columns, leaving out titles, empty rows and repeated headers."""
    check_width(width := len(header.names))
    rows = itertools.islice(rows, header.last + 1, None)
    batches = iter(lambda: list(itertools.islice(rows, 20_000)), [])
    body = pa.chunked_array(
        [pa.array(batch, pa.list_(pa.string())) for batch in batches], pa.list_(pa.string())
    ).combine_chunks()
    numbers, lengths = np.arange(len(body)) + header.last + 2, pc.list_value_length(body).to_numpy()
    beyond = pc.list_slice(body.filter(lengths > width), width)
    for index in pc.list_parent_indices(beyond).filter(trim(beyond.flatten()).is_valid())[:1].to_pylist():
        raise AtriskError(
            f"Row {numbers[lengths > width][index]} has {lengths[lengths > width][index]} cells but the "
            f"header has {width}, "
            "so its values may be in the wrong columns. Put quotes around any value that contains the "
            "separator."
        )
    starts, named = body.offsets.to_numpy()[:-1], [index for index, name in enumerate(header.names) if name]
    columns = [trim(body.values.take(pa.array(starts + index, mask=lengths <= index))) for index in named]
    # A row's length is counted in named columns.
    grid = Grid([header.names[index] for index in named], columns, numbers, np.searchsorted(named, lengths))
    grid.notes += [f"The header is in row {header.first + 1}."] if header.first else []
    if named:
        repeats = np.all(
            [pc.equal(*pair).fill_null(False) for pair in zip(columns, grid.headers, strict=True)], axis=0
        )
        grid.notes += [
            f"Skipped the header where it is repeated, first in row {row}." for row in numbers[repeats][:1]
        ]
        grid.keep(np.any([column.is_valid() for column in columns], axis=0) & ~repeats)
    return grid


def refuse_short_rows(grid: Grid) -> None:
    """A cut-off row would lose its event. Only a writer that always omits empty last cells is believed."""
    if grid.lengths is None:
        return
    short = grid.lengths < len(grid.headers)
    if short.any() and (short.sum() == 1 or grid.columns[-1].null_count > short.sum()):
        raise AtriskError(
            f"Row {grid.row_numbers[short][0]} has {grid.lengths[short][0]} cells but the header has "
            f"{len(grid.headers)}, "
            "so it may have been cut off. Complete the row, with a separator for each empty cell, or delete "
            "it."
        )
