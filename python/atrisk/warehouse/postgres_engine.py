"""Postgres, opened as dbt-postgres opens it. Rows travel by COPY."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg2
import pyarrow as pa
from dbt.adapters.contracts.connection import Connection
from dbt.adapters.exceptions import FailedToConnectError
from dbt.adapters.postgres import PostgresConnectionManager
from psycopg2.extensions import quote_ident
from pyarrow import csv

from atrisk.errors import AtriskError
from atrisk.warehouse.engine import Engine

# By type oid. Anything else is read as text.
_ARROW_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    700: pa.float32(),
    701: pa.float64(),
    1700: pa.float64(),
    1082: pa.date32(),
    1114: pa.timestamp("us"),
    1184: pa.timestamp("us", "UTC"),
}


def _column_type(arrow_type: pa.DataType) -> str:
    if pa.types.is_timestamp(arrow_type):
        return "timestamptz" if arrow_type.tz else "timestamp"
    kinds = {
        "boolean": pa.types.is_boolean,
        "bigint": pa.types.is_integer,
        "double precision": pa.types.is_floating,
        "numeric": pa.types.is_decimal,
        "date": pa.types.is_date,
    }
    return next((name for name, applies in kinds.items() if applies(arrow_type)), "text")


class PostgresEngine(Engine):
    errors = (psycopg2.Error,)

    def __init__(self, credentials: Any, project_dir: Path) -> None:
        connection = Connection(type="postgres", name="atrisk", credentials=credentials)  # type: ignore[arg-type]
        try:
            self._connection = PostgresConnectionManager.open(connection).handle
        except FailedToConnectError as error:
            raise AtriskError(f"Cannot connect to Postgres: {error.msg}") from error
        self._connection.commit()
        self._connection.autocommit = True
        self._cursor = self._connection.cursor()
        self._connection.set_client_encoding("UTF8")
        # Compiling our long expressions takes Postgres far longer than it saves.
        self.execute("set jit = off")

    def execute(self, sql: str) -> None:
        self._cursor.execute(sql)

    def schema_of(self, relation: str) -> pa.Schema:
        self.execute(f"select * from {relation} limit 0")
        return pa.schema(
            (column.name, _ARROW_TYPES.get(column.type_code, pa.string()))
            for column in self._cursor.description
        )

    def _copy_out(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with tempfile.TemporaryFile() as spool:
            self._cursor.copy_expert(f"copy ({sql}\n) to stdout with (format csv, header)", spool)
            spool.seek(0)
            yield from csv.open_csv(
                spool,
                csv.ReadOptions(block_size=1 << 24),
                csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=schema,
                    null_values=[""],
                    true_values=["t"],
                    false_values=["f"],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )

    def fetch(self, sql: str) -> pa.Table:
        schema = self.schema_of(f"({sql}\n) as result")
        return pa.Table.from_batches(list(self._copy_out(sql, schema)), schema)

    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        for block in self._copy_out(sql, self.schema_of(f"({sql}\n) as result")):
            yield from pa.table(block).to_batches(rows)

    def stage(self, name: str, tables: Iterator[pa.Table]) -> str:
        for table in tables:
            columns = (
                f"{quote_ident(field.name, self._cursor)} {_column_type(field.type)}"
                for field in table.schema
            )
            self.execute(f"create temporary table if not exists {name} ({', '.join(columns)})")
            text = io.BytesIO()
            csv.write_csv(table, text)
            text.seek(0)
            self._cursor.copy_expert(f"copy {name} from stdin with (format csv, header)", text)
        self.execute(f"analyze {name}")
        return name

    def stage_query(self, name: str, sql: str) -> str:
        self.execute(f"create temporary table {name} as {sql}\n; analyze {name}")
        return name

    def close(self) -> None:
        self._connection.close()
