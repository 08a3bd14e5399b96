"""Spark, through the session that dbt-spark's `session` method uses."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from atrisk.errors import AtriskError
from atrisk.warehouse.engine import Engine, Profile


def _sibling(table: str, suffix: str) -> str:
    return f"{table[:-1]}{suffix}`" if table.endswith("`") else table + suffix


class SparkEngine(Engine, adapter="spark"):
    errors = (PySparkException, Py4JError)

    def __init__(self, profile: Profile) -> None:
        if (method := profile.settings["method"]) != "session":
            raise AtriskError(
                f"On Spark, atrisk's Python layer needs `method: session`, not {method}. "
                "Add a target with that method."
            )
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.enableHiveSupport()
        self._session = builder.config(map=profile.settings["server_side_parameters"]).getOrCreate()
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
        self._session.catalog.dropTempView(relation.strip("`"))

    def is_missing(self, error: Exception) -> bool:
        return "_NOT_FOUND]" in str(error)

    @contextlib.contextmanager
    def writing(self, table: str) -> Iterator[None]:
        with super().writing(table):
            self._recover(table)
            yield

    def add_columns(self, table: str, columns: Mapping[str, str]) -> None:
        self.execute(f"alter table {table} add columns ({', '.join(map(' '.join, columns.items()))})")

    def replace_table(self, table: str, staged: str) -> None:
        self._swap_in(table, f"create table {self._cleared(table)} as select * from {staged}")

    def replace_rows(self, table: str, staged: str, columns: str, where: str) -> None:
        if self._is_empty(f"{table} where {where}"):
            self.execute(f"insert into {table} ({columns}) select {columns} from {staged}")
            return
        rows = self._session.sql(f"select * from {table} where ({where}) is not true")
        rows = rows.unionByName(
            self._session.sql(f"select {columns} from {staged}"), allowMissingColumns=True
        )
        rows.createOrReplaceTempView("atrisk_rewritten")
        definition = self._session.sql(f"show create table {table}").collect()[0][0]
        incoming = self._cleared(table)
        if re.search(r"^LOCATION |^USING (delta|iceberg|hudi)\b", definition, re.MULTILINE | re.IGNORECASE):
            # Its files must stay where they are. The rows are kept in a copy until they are all in.
            self.execute(f"create table {incoming} as select * from atrisk_rewritten")
            self.execute(f"alter table {incoming} rename to {_sibling(table, '__complete')}")
            self._recover(table)
        else:
            # The default collation is spelt out, and then ORC cannot read the table.
            columns_on = definition[definition.index("(") :].replace(" COLLATE UTF8_BINARY", "")
            twin = f"create table {incoming} {columns_on}"
            self._swap_in(table, twin, f"insert into {incoming} by name select * from atrisk_rewritten")

    def _cleared(self, table: str) -> str:
        incoming = _sibling(table, "__incoming")
        self.execute(f"drop table if exists {incoming}")
        return incoming

    def _swap_in(self, table: str, *statements: str) -> None:
        """Without transactions, `statements` write the new table in full before the old one is touched."""
        for statement in statements:
            self.execute(statement)
        try:
            if self.exists(table):
                self.execute(f"alter table {table} rename to {_sibling(table, '__previous')}")
            self.execute(f"alter table {_sibling(table, '__incoming')} rename to {table}")
        finally:
            self._recover(table)

    def _recover(self, table: str) -> None:
        """Finishes or undoes a write that was interrupted."""
        exists = self._session.catalog.tableExists
        previous, complete = _sibling(table, "__previous"), _sibling(table, "__complete")
        if exists(complete):
            with self._setting("spark.sql.sources.partitionOverwriteMode", "static"):
                columns = ", ".join(f"`{name}`" for name in self._session.table(complete).columns)
                self.execute(f"insert overwrite {table} ({columns}) select {columns} from {complete}")
            self.execute(f"drop table {complete}")
        if not exists(previous):
            return
        if not exists(_sibling(table, "__incoming")):
            self.execute(f"drop table {previous}")
        else:
            # The write stopped between the two renames, and dbt may since have made an empty table.
            self.execute(f"drop table if exists {table}")
            self.execute(f"alter table {previous} rename to {table}")

    @contextlib.contextmanager
    def _setting(self, name: str, value: str) -> Iterator[None]:
        before = self._session.conf.get(name)
        self._session.conf.set(name, value)
        try:
            yield
        finally:
            self._session.conf.set(name, str(before))

    def _is_empty(self, rows: str) -> bool:
        return self._session.sql(f"select 1 from {rows}").isEmpty()

    def schema_of(self, relation: str) -> pa.Schema:
        return self._session.sql(f"select * from {relation}").limit(0).toArrow().schema

    def close(self) -> None:
        """The session belongs to the process, and dbt may use it again."""
