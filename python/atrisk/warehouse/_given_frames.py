"""A user's pandas, Polars or Arrow frame as a table for the macros."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from atrisk.errors import AtriskError
from atrisk.warehouse._names import is_reserved

#: A pandas or Polars DataFrame, or an Arrow table.
Frame: TypeAlias = Any


def arrow_of(frame: Frame, used_in: Iterable[Any]) -> pa.Table:
    """The columns whose names occur in the arguments `used_in`. Others may hold anything."""
    text = " ".join(_texts(used_in)).lower().replace('""', '"')
    if isinstance(frame, pd.DataFrame):
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(named) if named else frame
        columns = [(str(name), values) for name, values in frame.items()]
    elif hasattr(frame, "__arrow_c_stream__"):
        table = pa.table(frame)
        columns = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise AtriskError(
            f"A {type(frame).__name__} is not a frame. Pass a pandas or Polars DataFrame, or an Arrow table."
        )
    used = [(name, values) for name, values in columns if name.lower() in text]
    names = [name.lower() for name, _ in used]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise AtriskError(
            f"The frame has two columns named {repeated[0]!r}, or alike but for case. Rename one."
        )
    rows = len(columns[0][1]) if columns else 0
    return pa.table({name: _column(name, values) for name, values in used} or {"_no_column": pa.nulls(rows)})


def _texts(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        return [value]
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, Iterable) else []
    return [text for part in parts for text in _texts(part)]


def _column(name: str, values: Any) -> pa.Array | pa.ChunkedArray:
    try:
        if isinstance(values, pd.Series):
            if isinstance(values.dtype, pd.PeriodDtype):
                values = values.dt.end_time.dt.normalize()
            values = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise AtriskError(f"The column {name!r} mixes kinds of value ({error}). Give it one type.") from error
    return simplest_times(values) if pa.types.is_timestamp(values.type) else values


def simplest_times(times: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Dates where every time is a naive midnight, which is how spreadsheets and pandas store a date."""
    if pa.types.is_date(times.type):
        return times.cast(pa.date32())
    times = times.cast(pa.timestamp("us", times.type.tz and "UTC"), safe=False)
    if times.type.tz:
        return times
    days = times.cast(pa.date32())
    return days if pc.all(pc.equal(days.cast(times.type), times), min_count=0).as_py() else times


class Dialect(Protocol):
    @property
    def engine(self) -> str: ...

    def quote(self, identifier: str) -> str: ...


def as_sql(argument: Any, columns: list[str], dialect: Dialect) -> Any:
    """A macro's argument is SQL, but one that is exactly among `columns` means that column."""

    def spelled(sql: str) -> str:
        is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", sql) and not is_reserved(sql, dialect.engine)
        return dialect.quote(sql) if sql in columns and not is_plain else sql

    return with_each_text(argument, spelled)


def with_each_text(argument: Any, changed: Callable[[str], str]) -> Any:
    """A macro's argument, with each piece of SQL in it `changed`."""
    if isinstance(argument, str):
        return changed(argument)
    if isinstance(argument, Mapping):
        return {key: with_each_text(value, changed) for key, value in argument.items()}
    if isinstance(argument, list | tuple):
        return [with_each_text(part, changed) for part in argument]
    return argument
