"""From a file and the names of its columns to a typed table."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa

from atrisk.errors import AtriskError
from atrisk.files.delimited import read_delimited
from atrisk.files.grid import Grid
from atrisk.files.interpret import Interpreter, Kind
from atrisk.files.names import match_key, sql_name
from atrisk.files.options import FileOptions
from atrisk.files.parquet import read_parquet
from atrisk.files.workbook import read_workbook

__all__ = ["Kind", "Table", "read_table"]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Table:
    data: pa.Table  # its column names are safe in SQL and Jinja without quotes
    names: dict[str, str]  # each column as it was asked for (or its header), to its name in `data`
    notes: list[str]  # what was skipped or inferred, to show to the user


def read_table(
    path: Path,
    columns: Mapping[str, Kind],
    options: FileOptions | None = None,
    *,
    others: bool = False,
    reserved: Collection[str] = (),
    as_of: date | None = None,
    timezone: str = "UTC",
) -> Table:
    """Read the named columns of a CSV, Excel or Parquet file, or raise `AtriskError`.

    A kind gives these Arrow types: `text` string; `time` date32, or timestamp with or without a zone;
    `flag` bool; `number` int64 or double; `time_or_flag` and `auto` whichever the values show.
    `others` adds the remaining columns, as `auto`. No column of the result has a `reserved` name.
    `as_of` gives two-digit years their century, and `timezone` is that of any naive times among zoned ones.
    """
    options = options or FileOptions()
    grid = _read_grid(Path(path), columns, options, others)
    if not grid.headers:
        raise AtriskError("The file is empty. Export it again.")
    indices = {name: _find_column(grid, name) for name in columns}
    if not len(grid.row_numbers):
        raise AtriskError("The file has a header but no rows. Export it again.")

    interpreter = Interpreter(grid, options, (as_of or date.today()).year, timezone)
    data: dict[str, pa.Array] = {}
    name_at: dict[int, str] = {}
    for name, index in indices.items():
        if index not in name_at:
            name_at[index] = sql_name(name, [*reserved, *data])
            data[name_at[index]] = interpreter.read(index, columns[name])
    names = {name: name_at[index] for name, index in indices.items()}
    for index, header in enumerate(grid.headers if others else []):
        if index not in name_at and (values := interpreter.read_if_possible(index)) is not None:
            name = sql_name(header, [*reserved, *data])
            data[name] = values
            names.setdefault(header, name)
    return Table(pa.table(data), names, grid.notes)


def _read_grid(path: Path, wanted: Collection[str], options: FileOptions, others: bool) -> Grid:
    try:
        with path.open("rb") as file:
            signature = file.read(4)
    except OSError as error:
        raise AtriskError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    if signature == b"PAR1":
        return read_parquet(path, wanted, others)
    if signature in _WORKBOOK_SIGNATURES:
        return read_workbook(path, wanted, options.sheet)
    return read_delimited(path, wanted, options.encoding)


def _find_column(grid: Grid, name: str) -> int:
    exact = [index for index, header in enumerate(grid.headers) if header == name]
    found = exact or [
        index for index, header in enumerate(grid.headers) if match_key(header) == match_key(name)
    ]
    if not found:
        close = difflib.get_close_matches(name, grid.headers, n=1)
        listed = ", ".join(repr(header[:60]) for header in grid.headers[:40])
        raise AtriskError(
            f"The file has no column {name!r}.{f' Did you mean {close[0]!r}?' if close else ''} "
            f"Its columns are {listed}{', ...' if len(grid.headers) > 40 else '.'}"
        )
    if not all(grid.columns[index].equals(grid.columns[found[0]]) for index in found[1:]):
        raise AtriskError(
            f"The file has {len(found)} columns named {name!r}, with different values. Rename all but one."
        )
    return found[0]
