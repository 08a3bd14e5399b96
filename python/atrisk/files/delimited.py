"""Text files with a separator between cells."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from atrisk.errors import AtriskError
from atrisk.files.grid import HEADER_SEARCH_ROWS, ROW_TYPE, Grid, find_header, to_grid

MAX_TEXT_BYTES = 2 * 10**9

_SEPARATORS = ",;\t|"
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp932 cp949 gb18030"
_SAMPLE_BYTES = 100_000
_BATCH_ROWS = 20_000


def read_delimited(path: Path, wanted: Collection[str], encoding: str | None) -> Grid:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise AtriskError(
            f"The file is larger than the limit of {MAX_TEXT_BYTES / 1e9:g} GB for text. "
            "Save it as Parquet, or load it into your warehouse."
        )
    data = path.read_bytes()
    used = encoding or _detect_encoding(data)
    try:
        separator, header_index = _find_layout(
            list(itertools.islice(_lines(data, used), HEADER_SEARCH_ROWS)), wanted
        )
        lines = _lines(data, used)
        if b'"' in data:
            batches = _split_quoted(lines, separator, header_index)
        else:
            batches = _split_plain(lines, separator)
        rows = pa.chunked_array(list(batches), ROW_TYPE)
    except (UnicodeError, LookupError) as error:
        raise AtriskError(
            f"The file cannot be read as {used} text ({error}). Name its encoding with --encoding."
        ) from error
    guessed = not (encoding or data.isascii() or codecs.lookup(used).name.startswith("utf"))
    del data, lines
    grid = to_grid(rows, header_index)
    # Semicolons are what spreadsheets write where the comma is the decimal mark, but not only there.
    grid.usual_decimal = "point" if separator == "," else None
    if guessed:
        grid.notes.append(f"Read the text as {used}. If letters look wrong, pass --encoding.")
    return grid


def _detect_encoding(data: bytes) -> str:
    # The sample starts near the first byte that tells encodings apart, however late that comes.
    telling = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    start = telling.start() // _SAMPLE_BYTES * _SAMPLE_BYTES if telling else 0
    sample = data[start : start + 2 * _SAMPLE_BYTES]
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS.split())["encoding"]
    if encoding is None:
        raise AtriskError("The file is not CSV, Excel or Parquet. Save it as one of those.")
    return encoding


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding)
    return itertools.chain([lines.readline().removeprefix("\ufeff")], lines)


def _find_layout(lines: list[str], wanted: Collection[str]) -> tuple[str, int]:
    """The separator under which some row has most of the wanted names, and that row."""
    declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE)
    layouts = {}
    for separator in declared[1] if declared else _SEPARATORS:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:  # an enormous cell: under this separator the text is not a table
            continue
        layouts[separator] = find_header(rows, wanted)
    if not layouts:
        raise AtriskError("The file does not start with a table. Look for a quote that is never closed.")
    best = max(layouts, key=lambda separator: layouts[separator][0])
    return best, layouts[best][1]


def _split_plain(lines: Iterator[str], separator: str) -> Iterator[pa.Array]:
    """With no quotes in the file, Arrow splits it several times as fast as the csv module."""
    while batch := list(itertools.islice(lines, _BATCH_ROWS)):
        yield pc.split_pattern(pa.array(batch, pa.string()), separator)


def _split_quoted(lines: Iterator[str], separator: str, title_rows: int) -> Iterator[pa.Array]:
    # Without `strict`, one stray quote would swallow the rows after it. Titles are free text.
    titles = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    batch, done = list(map(tuple, itertools.islice(titles, title_rows))), 0
    try:
        for row in reader:
            batch.append(tuple(row))  # the garbage collector soon stops tracking a tuple
            done = reader.line_num
            if len(batch) == _BATCH_ROWS:
                yield pa.array(batch, ROW_TYPE)
                batch = []
    except csv.Error as error:
        raise AtriskError(
            f"Line {titles.line_num + done + 1} has a stray quote or an enormous cell ({error}). "
            "Close the quote, and double any quote inside a quoted value."
        ) from error
    yield pa.array(batch, ROW_TYPE)
