"""Snowflake. Rows arrive as Arrow, and leave as Parquet through a temporary stage."""

import contextlib
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from snowflake.connector import Error
from snowflake.connector.constants import FIELD_ID_TO_NAME

from atrisk.warehouse._frames import with_integers
from atrisk.warehouse._names import snowflake_case
from atrisk.warehouse.engine import Engine, Profile

# Missing or not authorized: a table, and a schema or a database.
_MISSING = (2003, 2043)
_ARROW_TYPES = {
    "BOOLEAN": pa.bool_(),
    "REAL": pa.float64(),
    "DATE": pa.date32(),
    "TIMESTAMP_NTZ": pa.timestamp("us"),
    "TIMESTAMP_LTZ": pa.timestamp("us", "UTC"),
    "TIMESTAMP_TZ": pa.timestamp("us", "UTC"),
}


def _column_type(arrow_type: pa.DataType) -> str:
    if pa.types.is_timestamp(arrow_type):
        return "timestamp_tz" if arrow_type.tz else "timestamp_ntz"
    if pa.types.is_decimal(arrow_type):
        return f"number(38, {arrow_type.scale})"
    kinds = {
        "boolean": pa.types.is_boolean,
        "bigint": pa.types.is_integer,
        "double": pa.types.is_floating,
        "date": pa.types.is_date,
    }
    return next((name for name, applies in kinds.items() if applies(arrow_type)), "varchar")


def _schema(cursor: Any) -> pa.Schema:
    """By the columns' declared types. Each batch comes in the narrowest that holds its own values."""
    return pa.schema(
        (snowflake_case(column.name), _arrow_type(FIELD_ID_TO_NAME[column.type_code], column.scale))
        for column in cursor.description
    )


def _arrow_type(name: str, scale: int | None) -> pa.DataType:
    if name == "FIXED":
        return pa.float64() if scale else pa.decimal128(38, 0)
    return _ARROW_TYPES.get(name, pa.string())


def _tables(cursor: Any) -> Iterator[pa.Table]:
    schema = _schema(cursor)
    for table in cursor.fetch_arrow_batches(force_microsecond_precision=True):
        yield table.rename_columns(schema.names).cast(schema)


class SnowflakeEngine(Engine, adapter="snowflake"):
    errors = (Error,)

    def __init__(self, profile: Profile) -> None:
        self._connection, self._schema, self._quote = profile.open(), profile.schema, profile.quote

    def execute(self, sql: str) -> None:
        self._connection.cursor().execute(sql).close()

    def fetch(self, sql: str) -> pa.Table:
        with self._connection.cursor().execute(sql) as cursor:
            return with_integers(pa.concat_tables([_schema(cursor).empty_table(), *_tables(cursor)]))

    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        with self._connection.cursor().execute(sql) as cursor:
            for table in _tables(cursor):
                yield from table.to_batches(rows)

    def stage(self, name: str, tables: Iterator[pa.Table]) -> str:
        relation = self._scratch_name()
        stage = f"{relation}_files"
        self.execute(f"create temporary stage {stage}")
        try:
            self._load(relation, stage, tables)
        finally:
            self.execute(f"drop stage if exists {stage}")
        return relation

    def _load(self, relation: str, stage: str, tables: Iterator[pa.Table]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for index, table in enumerate(tables):
                # Plain names in the file, since a user's could differ only in case.
                numbered = table.rename_columns([f"c{place}" for place in range(table.num_columns)])
                pq.write_table(numbered, file := Path(folder) / f"part_{index}.parquet")
                path = file.as_posix().replace("'", "\\'")
                self.execute(f"put 'file://{path}' @{stage} auto_compress = false")
                file.unlink()
        types = list(map(_column_type, table.schema.types))
        columns = (
            f"{self._quote(column)} {kind}" for column, kind in zip(table.column_names, types, strict=True)
        )
        self.execute(f"create temporary table {relation} ({', '.join(columns)})")
        values = ", ".join(f"$1:c{place}::{kind}" for place, kind in enumerate(types))
        self.execute(
            f"copy into {relation} from (select {values} from @{stage})"
            " file_format = (type = parquet use_logical_type = true)"
        )

    def stage_query(self, name: str, sql: str) -> str:
        relation = self._scratch_name()
        self.execute(f"create temporary table {relation} as {sql}")
        return relation

    def _scratch_name(self) -> str:
        """Never a model's name, since a temporary table would hide the model.

        It is in full, because creating a schema moves the session there.
        """
        return f"{self._scratch_schema}.atrisk_{uuid.uuid4().hex}"

    @cached_property
    def _scratch_schema(self) -> str:
        self.create_schema(self._schema)
        return self._schema

    def create_schema(self, schema: str) -> None:
        # Even `if not exists` needs the right to create one.
        try:
            self.execute(f"show tables like 'atrisk' in schema {schema}")
        except Error as error:
            if not self.is_missing(error):
                raise
            super().create_schema(schema)

    def is_missing(self, error: Exception) -> bool:
        return getattr(error, "errno", None) in _MISSING

    def add_columns(self, table: str, columns: Mapping[str, str]) -> None:
        # A statement that changes a table's definition commits by itself, so each change is one statement.
        self.execute(f"alter table {table} add column {', '.join(map(' '.join, columns.items()))}")

    def replace_table(self, table: str, staged: str) -> None:
        self.execute(f"create or replace table {table} as select * from {staged}")

    def close(self) -> None:
        # A transaction that was cut short would hold its locks for as long as the session lingers.
        with contextlib.suppress(Error):
            self._connection.rollback()
        self._connection.close()
