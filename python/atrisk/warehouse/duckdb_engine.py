"""DuckDB, opened as dbt-duckdb opens it: with the profile's settings, attachments and plugins."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from dbt.adapters.duckdb import environments

from atrisk.errors import AtriskError
from atrisk.warehouse.engine import Engine


class DuckDBEngine(Engine):
    errors = (duckdb.Error,)

    def __init__(self, credentials: Any, project_dir: Path) -> None:
        self._environment: Any = environments.create(credentials)
        self._project_dir = project_dir
        try:
            self._cursor = self._new_cursor()
        except duckdb.IOException as error:
            remedy = " Close the program that has it open, and try again." if "lock" in str(error) else ""
            raise AtriskError(f"Cannot open the database {credentials.path}: {error}{remedy}") from error
        # Unlike a temporary table, an attached one is seen by the cursors that stream.
        self.execute("attach if not exists ':memory:' as atrisk_scratch")

    def _new_cursor(self) -> Any:
        cursor = self._environment.handle().cursor()
        # Views may read files by paths relative to the project.
        cursor.execute("set file_search_path = ?", [str(self._project_dir)])
        cursor.execute("set enable_progress_bar = false")
        return cursor

    def execute(self, sql: str) -> None:
        self._cursor.execute(sql).fetchall()

    def fetch(self, sql: str) -> pa.Table:
        return self._cursor.sql(sql).to_arrow_table()

    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        with contextlib.closing(self._new_cursor()) as cursor:
            yield from cursor.sql(sql).to_arrow_reader(rows)

    def stage(self, name: str, tables: Iterator[pa.Table]) -> str:
        relation = f"atrisk_scratch.{name}"
        for index, table in enumerate(tables):
            self._cursor.register(name, table)
            verb = f"insert into {relation}" if index else f"create table {relation} as"
            self.execute(f"{verb} select * from {name}")
            self._cursor.unregister(name)
        return relation

    def stage_query(self, name: str, sql: str) -> str:
        self.execute(f"create table atrisk_scratch.{name} as {sql}")
        return f"atrisk_scratch.{name}"

    def close(self) -> None:
        self._cursor.close()
        self._environment.close()
