"""Postgres. Rows travel by COPY."""

import contextlib
import io
import re
import tempfile
from collections.abc import Iterator
from typing import IO

import psycopg2
import pyarrow as pa
import pyarrow.compute as pc
from psycopg2 import errorcodes
from psycopg2.extensions import quote_ident
from pyarrow import csv

from atrisk.errors import AtriskError
from atrisk.warehouse.engine import Engine, Profile

_NUMERIC = 1700
# By type oid. Anything else is read as text.
_ARROW_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    700: pa.float32(),
    701: pa.float64(),
    _NUMERIC: pa.float64(),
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


def _read_csv(spool: IO[bytes], schema: pa.Schema) -> csv.CSVStreamingReader:
    spool.seek(0)
    return csv.open_csv(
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


def _whole_numbers(spool: IO[bytes], schema: pa.Schema, numerics: list[int]) -> list[int]:
    """The `numeric` columns that hold only integers. Their type need not say so, and they may be ids."""
    if numerics:
        for block in _read_csv(spool, pa.schema((name, pa.string()) for name in schema.names)):
            is_whole = {index: pc.match_substring_regex(block[index], r"^-?\d{1,38}$") for index in numerics}
            numerics = [index for index in numerics if pc.all(is_whole[index], min_count=0).as_py()]
    return numerics


class PostgresEngine(Engine, adapter="postgres"):
    errors = (psycopg2.Error,)

    def __init__(self, profile: Profile) -> None:
        self._connection = profile.open()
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

    @contextlib.contextmanager
    def _copied_out(self, sql: str) -> Iterator[csv.CSVStreamingReader]:
        schema = self.schema_of(f"({sql}\n) as result")
        types = [column.type_code for column in self._cursor.description]
        with tempfile.TemporaryFile() as spool:
            self._cursor.copy_expert(f"copy ({sql}\n) to stdout with (format csv, header)", spool)
            numerics = [index for index, oid in enumerate(types) if oid == _NUMERIC]
            for index in _whole_numbers(spool, schema, numerics):
                schema = schema.set(index, schema.field(index).with_type(pa.decimal128(38, 0)))
            try:
                yield _read_csv(spool, schema)
            except pa.ArrowInvalid as error:
                found = re.search(r"column #(\d+).*invalid value (.*)", str(error))
                if not found:
                    raise
                raise AtriskError(
                    f"The column {schema.names[int(found[1])]!r} holds {found[2]}, which Python has no value "
                    "for. Make it NULL with nullif, or leave the column out."
                ) from error

    def fetch(self, sql: str) -> pa.Table:
        with self._copied_out(sql) as blocks:
            return blocks.read_all()

    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        with self._copied_out(sql) as blocks:
            for block in blocks:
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
        return f"pg_temp.{name}"

    def is_missing(self, error: Exception) -> bool:
        return getattr(error, "pgcode", None) in (errorcodes.UNDEFINED_TABLE, errorcodes.INVALID_SCHEMA_NAME)

    def create_schema(self, schema: str) -> None:
        # Even `if not exists` needs the right to create one.
        self._cursor.execute("select to_regnamespace(%s) is null", [schema])
        if self._cursor.fetchone()[0]:
            super().create_schema(schema)

    @contextlib.contextmanager
    def writing(self, table: str) -> Iterator[None]:
        """The lock is the server's, so it holds between machines, and before the table exists."""
        # By schema and name, whether or not the database is named too.
        parts = "(parse_ident(%(table)s))"
        key = f"hashtext(array_to_string({parts}[cardinality({parts}) - 1:], '.'))"
        self._cursor.execute(f"select pg_advisory_lock({key})", {"table": table})
        try:
            yield
        finally:
            with contextlib.suppress(psycopg2.Error):  # a lost connection has no locks
                self._cursor.execute(f"select pg_advisory_unlock({key})", {"table": table})

    def close(self) -> None:
        self._connection.close()
