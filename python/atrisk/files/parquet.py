"""Parquet files, whose columns already have types."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from atrisk.errors import AtriskError
from atrisk.files.grid import Grid, check_width, trim
from atrisk.files.names import match_key

MAX_PARQUET_CELLS = 500_000_000


def read_parquet(path: Path, wanted: Collection[str], others: bool) -> Grid:
    keys = {match_key(name) for name in wanted}
    try:
        with path.open("rb") as source, pq.ParquetFile(source) as file:
            headers = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
            check_width(len(headers))
            needed = [header for header in headers if match_key(header) in keys]
            # With a name missing, all are kept so that the message can list them.
            if not others and keys <= set(map(match_key, needed)):
                headers = needed
            if file.metadata.num_rows * len(headers) > MAX_PARQUET_CELLS:
                raise AtriskError(
                    f"The file has {file.metadata.num_rows:,} rows of {len(headers)} columns, and the "
                    f"limit is {MAX_PARQUET_CELLS:,} cells. Load it into your warehouse."
                )
            table = file.read(list(dict.fromkeys(headers)))
        columns = [_plain(column) for column in table.columns]
    except (pa.ArrowException, OSError) as error:
        raise AtriskError(f"The file cannot be opened as Parquet ({error}). Export it again.") from error
    return Grid(table.column_names, columns, np.arange(1, table.num_rows + 1))


def _plain(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return trim(column.cast(pa.string()).combine_chunks())
    return column.combine_chunks()
