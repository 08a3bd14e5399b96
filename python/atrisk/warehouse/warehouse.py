"""A project's warehouse: macros as SQL, and SQL as DataFrames."""

import contextlib
import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from atrisk.errors import AtriskError
from atrisk.warehouse.engine import Engine
from atrisk.warehouse.project import Project

_ENGINES = {"duckdb": "DuckDBEngine", "postgres": "PostgresEngine", "spark": "SparkEngine"}
_STUDY_MACROS = {
    "spells",
    "spells_from_durations",
    "spells_from_events",
    "spells_from_activity",
    "landmarks",
    "rewind",
}

Rows: TypeAlias = pd.DataFrame | pa.Table


class Warehouse:
    """A *relation* here is SQL that can follow `from`. It carries its own alias, if it needs one."""

    def __init__(self, project_dir: str | Path = ".", target: str | None = None) -> None:
        self.project = Project(project_dir, target)
        self.engine = self.project.engine

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. A later query opens it again."""
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    @cached_property
    def _connection(self) -> Engine:
        if self.engine not in _ENGINES:
            raise AtriskError(f"atrisk runs on {', '.join(_ENGINES)}, and this profile is for {self.engine}.")
        engine = getattr(import_module(f"atrisk.warehouse.{self.engine}_engine"), _ENGINES[self.engine])
        with contextlib.chdir(self.project.directory):
            return engine(self.project.credentials, self.project.directory)

    @contextlib.contextmanager
    def _running(self) -> Iterator[Engine]:
        connection = self._connection
        try:
            yield connection
        except connection.errors as error:
            raise AtriskError(
                f"The warehouse could not run the query: {connection.cause_of(error)}"
            ) from error

    def dbt(self, *arguments: str, on_node: Callable[[str], None] | None = None) -> Any:
        """Run a dbt command, such as `dbt("run", "--select", "churn")`, without parsing again."""
        return self.project.invoke(*arguments, on_node=on_node)

    def studies(self) -> list[str]:
        """The names of the project's models that are studies."""
        return [
            name
            for name in self.project.models_calling(_STUDY_MACROS)
            if {"exit_type", "reference_utc"} <= set(self.model_columns(name))
        ]

    def feature_models(self, study: str) -> list[str]:
        """The models that call `features_as_of` and ref `study`, unless they make spells of their own."""
        other_spells = self.project.models_calling(_STUDY_MACROS)
        return [
            name
            for name in self.project.models_calling({"features_as_of"}, study)
            if name not in other_spells
        ]

    def relation(self, name: str) -> str:
        """The relation of a model, seed or snapshot, or of the source `source.table`."""
        return self.project.node(name).relation_name or self.subquery(self.model_sql(name))

    def model_columns(self, name: str) -> list[str]:
        relation = self.relation(name)
        if not self.exists(relation):
            raise AtriskError(
                f"The model {name!r} is not in the warehouse. Run `dbt build --select +{name}`."
            )
        return self.schema_of(relation).names

    def model_sql(
        self,
        name: str,
        refs: Mapping[str, str] | None = None,
        macro_arguments: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> str:
        """A model's SQL, with `refs` swapped for relations and arguments as in {"spells": {"as_of": ...}}."""
        return self.project.compile(name, refs or {}, macro_arguments or {})

    def table(self, name: str) -> str:
        """The relation that `write(name, ...)` fills."""
        return self.project.table_name(name)

    @staticmethod
    def subquery(sql: str) -> str:
        """A select as a relation."""
        return f"({sql}\n) as subquery"

    def quote(self, identifier: str) -> str:
        return self.project.quote(identifier)

    def text(self, value: object) -> str:
        """A SQL string literal."""
        return self.project.render("_text", value)

    def sql(self, macro: str, *arguments: Any, **named: Any) -> str:
        """What one of the package's macros compiles to."""
        plain = {name: _plain(value) for name, value in named.items()}
        return str(self.project.render(macro, *map(_plain, arguments), **plain)).strip()

    def macro(self, macro: str, *arguments: Any, **named: Any) -> pd.DataFrame:
        """The rows of one of the package's macros."""
        return self.query(self.sql(macro, *arguments, **named))

    def execute(self, sql: str) -> None:
        with self._running() as connection:
            connection.execute(sql)

    def arrow(self, sql: str) -> pa.Table:
        with self._running() as connection:
            return connection.fetch(sql)

    def query(self, sql: str) -> pd.DataFrame:
        return _frame(self.arrow(sql))

    def batches(self, sql: str, rows: int = 100_000) -> Iterator[pd.DataFrame]:
        """A query's rows, at most `rows` at a time."""
        with self._running() as connection:
            for batch in connection.stream(sql, rows):
                yield _frame(pa.table(batch))

    def schema_of(self, relation: str) -> pa.Schema:
        with self._running() as connection:
            return connection.schema_of(relation)

    def exists(self, relation: str) -> bool:
        return self._connection.exists(relation)

    @contextlib.contextmanager
    def staged(self, rows: str | Rows | Iterable[Rows]) -> Iterator[str]:
        """A scratch relation that holds a select's result, a frame or a run of frames."""
        name = f"atrisk_{uuid.uuid4().hex}"
        with self._running() as connection:
            if isinstance(rows, str):
                relation = connection.stage_query(name, rows)
            else:
                relation = connection.stage(name, _tables(rows))
        try:
            yield relation
        finally:
            with self._running() as connection:
                connection.unstage(relation)

    def write(self, name: str, rows: str | Rows | Iterable[Rows], replacing: str | None = None) -> str:
        """Put `rows` in the table `name`, all or nothing, and return its relation.

        They take the place of the rows that meet the SQL condition `replacing`, or of all rows.
        """
        table = self.table(name)
        with self.staged(rows) as staged, self._running() as connection:
            connection.recover(table)
            incoming = connection.schema_of(staged)
            if not connection.exists(table):
                if not self.project.has(name):
                    connection.execute(f"create schema if not exists {self.project.schema}")
                connection.replace_table(table, staged)
            elif replacing or self.project.has(name) or connection.schema_of(table) == incoming:
                columns = ", ".join(map(self.quote, incoming.names))
                connection.replace_rows(table, staged, columns, replacing or "true")
            else:
                connection.replace_table(table, staged)
        return table


def _plain(value: Any) -> Any:
    """NumPy and pandas values as the numbers and lists that Jinja knows."""
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def _frame(table: pa.Table) -> pd.DataFrame:
    for index, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            table = table.set_column(index, field.name, table.column(index).cast(pa.float64(), safe=False))
    return table.to_pandas(date_as_object=False)


def _tables(rows: Rows | Iterable[Rows]) -> Iterator[pa.Table]:
    parts = [rows] if isinstance(rows, pd.DataFrame | pa.Table) else rows
    tables = (
        part if isinstance(part, pa.Table) else pa.Table.from_pandas(part, preserve_index=False)
        for part in parts
    )
    first = next(tables, None)
    if first is None:
        raise AtriskError("There are no rows to write.")
    schema = pa.schema((field.name, _storable(field.type)) for field in first.schema)
    return (table.cast(schema, safe=False) for table in itertools.chain([first], tables))


def _storable(arrow_type: pa.DataType) -> pa.DataType:
    """The nearest type that every engine has."""
    if pa.types.is_dictionary(arrow_type):
        return _storable(arrow_type.value_type)
    if pa.types.is_timestamp(arrow_type):
        return pa.timestamp("us", arrow_type.tz)
    return pa.string() if pa.types.is_null(arrow_type) or pa.types.is_large_string(arrow_type) else arrow_type
