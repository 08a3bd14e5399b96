"""Find the table among the rows of a text file or a sheet: its header, its data, and what is neither."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from atrisk.errors import AtriskError
from atrisk.files.names import match_key

MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 100
ROW_TYPE = pa.list_(pa.string())

_MAX_FOOTER_ROWS = 20
_PADDING = " \t\r\n\x00\x1a\u00a0\u200b\u202f\u3000\ufeff"
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale?s?|totaal|sum|summe|somme|gesamt(summe|ergebnis)?|average|count)"
    r"( général| general| rows| records)?\s*(:.*|\(.*\))?",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"(exported|generated|printed)\b.*|source|notes?|.*:|\W+", re.IGNORECASE)
_SENTENCE = re.compile(r"(\S+ +){3}.*|.*: .*|[#*].* .*|\(?[\d,.]+ (rows?|records?)\b.*", re.IGNORECASE)
_DATE_LIKE = re.compile(r"\d+([-/.])\w+\1\d+.*")


@dataclass
class Grid:
    """Columns under their headers, not yet interpreted."""

    headers: list[str]
    columns: list[pa.Array]
    row_numbers: np.ndarray  # as the user's editor counts them
    usual_decimal: str | None = "point"  # what this kind of file implies when its numbers do not say
    notes: list[str] = field(default_factory=list)


def trim(cells: pa.Array) -> pa.Array:
    """Cells without their padding, and NULL where nothing else is left."""
    trimmed = pc.utf8_trim(cells, _PADDING)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """The score (wanted names, filled cells) and index of the row that is most like the header."""
    keys = {match_key(name) for name in wanted}
    scores = [
        (len(keys.intersection(map(match_key, row[:MAX_COLUMNS]))), len(_filled(row))) for row in rows
    ] or [(0, 0)]
    return max(scores), scores.index(max(scores))


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise AtriskError(
            f"The file has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Export only those you need."
        )


def to_grid(rows: pa.ChunkedArray, header_index: int) -> Grid:
    """Cut rows of cells into columns, leaving out titles, empty rows, repeated headers and footers."""
    headers = [cell.strip(_PADDING) for cell in rows[header_index].as_py()]
    check_width(len(headers))
    notes = [f"The header is in row {header_index + 1}."] if header_index else []
    end = _end_of_data(rows, header_index, len(_filled(headers)), notes)
    start = header_index + 1
    if start < end and _is_units(rows[start].as_py()):
        notes.append(f"Skipped row {start + 1} as a row of units.")
        start += 1
    body = rows.slice(start, end - start)
    row_numbers = np.arange(start + 1, end + 1)

    lengths = pc.list_value_length(body).to_numpy()
    columns = _columns(body, len(headers))
    _refuse_long_rows(body, lengths, len(headers), row_numbers)

    is_data = np.zeros(len(body), dtype=bool)
    is_header = np.ones(len(body), dtype=bool)
    for header, column in zip(headers, columns, strict=True):
        is_data |= column.is_valid().to_numpy(zero_copy_only=False)
        if header and is_header.any():
            is_header &= pc.equal(column, header).fill_null(False).to_numpy(zero_copy_only=False)
    if is_header.any():
        notes.append(f"Skipped the header where it is repeated, first in row {row_numbers[is_header][0]}.")
    is_data &= ~is_header
    if not is_data.all():
        columns = [column.filter(is_data) for column in columns]
        row_numbers, lengths = row_numbers[is_data], lengths[is_data]

    width = max((index + 1 for index, header in enumerate(headers) if header), default=1)
    _refuse_short_rows(columns[width - 1], lengths, width, row_numbers)
    named = [index for index, header in enumerate(headers) if header]
    return Grid([headers[i] for i in named], [columns[i] for i in named], row_numbers, notes=notes)


def _filled(row: Sequence[str]) -> list[str]:
    return [text for cell in row if (text := cell.strip(_PADDING))]


def _columns(body: pa.ChunkedArray, width: int) -> list[pa.Array]:
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    for chunk in body.chunks:
        offsets = chunk.offsets.to_numpy()
        for index, column in enumerate(pieces):
            positions = offsets[:-1] + index
            column.append(trim(chunk.values.take(pa.array(positions, mask=positions >= offsets[1:]))))
    return [pa.chunked_array(column, pa.string()).combine_chunks() for column in pieces]


def _end_of_data(rows: pa.ChunkedArray, header_index: int, width: int, notes: list[str]) -> int:
    """The index after the last row of data. Totals and footnotes follow it."""
    end, skipped = len(rows), list[str]()
    while end > header_index + 1 and len(skipped) < _MAX_FOOTER_ROWS:
        cells = _filled(rows[end - 1].as_py())
        if cells and not _is_footer(cells, width):
            break
        if cells:
            skipped.append(f"Skipped row {end} ({cells[0][:40]!r}) as a total or a footnote.")
        end -= 1
    notes.extend(reversed(skipped))
    return end


def _is_units(row: list[str]) -> bool:
    """Data has a date or a duration, and so a digit. Units have none, and are bracketed or skip the id."""
    cells = _filled(row)
    if not cells or any(character.isdigit() for character in "".join(cells)):
        return False
    return not _filled(row[:1]) or all(cell[0] in "([-" for cell in cells)


def _is_footer(cells: list[str], width: int) -> bool:
    if _TOTAL.fullmatch(cells[0]):
        # A customer may be called Total, but then the row has a date.
        return not any(_DATE_LIKE.fullmatch(cell) for cell in cells)
    if len(cells) == 1 and width > 1 and _SENTENCE.fullmatch(cells[0]):
        return True
    return len(cells) <= 2 and len(cells) < width and bool(_FOOTNOTE.fullmatch(cells[0]))


def _refuse_long_rows(
    body: pa.ChunkedArray, lengths: np.ndarray, width: int, row_numbers: np.ndarray
) -> None:
    if not (lengths > width).any():
        return
    beyond = pc.list_slice(body, width)
    owners = pc.list_parent_indices(beyond).filter(trim(pc.list_flatten(beyond)).is_valid())
    if len(owners):
        index = owners[0].as_py()
        raise AtriskError(
            f"Row {row_numbers[index]} has {lengths[index]} cells but the header has {width}, so its values "
            "may be in the wrong columns. Put quotes around any value that contains the separator."
        )


def _refuse_short_rows(last: pa.Array, lengths: np.ndarray, width: int, row_numbers: np.ndarray) -> None:
    """A cut-off row would lose its event. Only a writer that always omits empty last cells is believed."""
    short = lengths < width
    if short.any() and (short.sum() == 1 or last.null_count > short.sum()):
        index = short.argmax()
        raise AtriskError(
            f"Row {row_numbers[index]} has {lengths[index]} cells but the header has {width}, so it may have "
            "been cut off. Complete the row, with a separator for each empty cell, or delete it."
        )
