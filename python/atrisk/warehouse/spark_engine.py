"""Spark, through the session that dbt-spark's `session` method uses."""

import os
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from atrisk.errors import AtriskError
from atrisk.warehouse.engine import Engine


def _sibling(table: str, suffix: str) -> str:
    return f"{table[:-1]}{suffix}`" if table.endswith("`") else table + suffix


class SparkEngine(Engine):
    errors = (PySparkException, Py4JError)

    def __init__(self, credentials: Any, project_dir: Path) -> None:
        if credentials.method != "session":
            raise AtriskError(
                f"On Spark, atrisk's Python layer needs `method: session`, not {credentials.method}. "
                "Add a target with that method."
            )
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.enableHiveSupport()
        self._session = builder.config(map=credentials.server_side_parameters).getOrCreate()
        # A metric on a study that is itself a subquery nests deeper than the default of 100 allows.
        self._session.conf.set("spark.sql.analyzer.maxIterations", "1000")

    def execute(self, sql: str) -> None:
        self._session.sql(sql).collect()

    def fetch(self, sql: str) -> pa.Table:
        return self._session.sql(sql).toArrow()

    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        # Spark's one bounded reader yields rows, so each row is made to carry a whole Arrow batch.
        def pack(batches: Any) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                sink = pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, batch.schema) as writer:
                    writer.write_batch(batch)
                yield pa.record_batch({"packed": [sink.getvalue().to_pybytes()]})

        for row in self._session.sql(sql).mapInArrow(pack, "packed binary").toLocalIterator():
            yield from pa.ipc.open_stream(bytes(row.packed)).read_all().to_batches(rows)

    def stage(self, name: str, tables: Iterator[pa.Table]) -> str:
        frames = [
            self._session.createDataFrame(table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True))
            for table in tables
        ]
        reduce(DataFrame.union, frames).createTempView(name)
        return name

    def stage_query(self, name: str, sql: str) -> str:
        # A checkpoint, unlike a cache, also cuts the plan short for the queries that read it.
        self._session.sql(sql).localCheckpoint().createTempView(name)
        return name

    def cause_of(self, error: Exception) -> str:
        # Spark wraps a cause in others, and follows it with a plan or a stack.
        return str(error).split("Caused by: ")[-1].split("SQLSTATE")[0].split("\n\tat ")[0].strip()

    def unstage(self, relation: str) -> None:
        self._session.catalog.dropTempView(relation)

    def replace_table(self, table: str, staged: str) -> None:
        # Without transactions, the new rows are written in full before the old ones are touched.
        incoming, previous = _sibling(table, "__incoming"), _sibling(table, "__previous")
        self.execute(f"drop table if exists {incoming}")
        self.execute(f"create table {incoming} as select * from {staged}")
        try:
            if self.exists(table):
                self.execute(f"alter table {table} rename to {previous}")
            self.execute(f"alter table {incoming} rename to {table}")
        finally:
            self.recover(table)

    def replace_rows(self, table: str, staged: str, columns: str, where: str) -> None:
        if self._is_empty(f"{table} where {where}"):
            self.execute(f"insert into {table} ({columns}) select {columns} from {staged}")
            return
        kept = f"select {columns} from {table} where ({where}) is not true"
        self.replace_table(table, f"({kept} union all select {columns} from {staged})")

    def recover(self, table: str) -> None:
        # Not `self.exists`, which takes any failure for a missing table.
        exists, previous = self._session.catalog.tableExists, _sibling(table, "__previous")
        if not exists(previous):
            return
        if not exists(_sibling(table, "__incoming")):
            self.execute(f"drop table {previous}")
        else:
            # The write stopped between the two renames, and dbt may since have made an empty table.
            self.execute(f"drop table if exists {table}")
            self.execute(f"alter table {previous} rename to {table}")

    def _is_empty(self, rows: str) -> bool:
        return self._session.sql(f"select 1 from {rows}").isEmpty()

    def schema_of(self, relation: str) -> pa.Schema:
        return self._session.sql(f"select * from {relation}").limit(0).toArrow().schema

    def close(self) -> None:
        """The session belongs to the process, and dbt may use it again."""
