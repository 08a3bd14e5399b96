"""A project's warehouse: macros as SQL, and SQL as DataFrames."""

import contextlib
import datetime
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from atrisk.errors import AtriskError
from atrisk.warehouse._frames import Rows, as_frame, as_tables
from atrisk.warehouse._given_frames import Frame, arrow_of, as_sql
from atrisk.warehouse._graph import Graph
from atrisk.warehouse.engine import Engine

if TYPE_CHECKING:
    from atrisk.warehouse._project import Project, Vars
    from atrisk.warehouse._standalone import Standalone


class Warehouse:
    """A database with the package's macros.

    A *relation* here is SQL that can follow `from`. It carries its own alias, if it needs one.
    """

    def __init__(self, host: "Project | Standalone") -> None:
        self.host = host
        self.engine = host.engine

    @property
    def project(self) -> "Project":
        """The dbt project."""
        if not self.host.is_project:
            raise AtriskError("This study was made from frames, so it has no dbt project.")
        return cast("Project", self.host)

    @classmethod
    def in_memory(cls) -> Self:
        """An empty DuckDB, without dbt."""
        from atrisk.warehouse._standalone import Standalone

        return cls(Standalone())

    @classmethod
    def open(
        cls,
        project_dir: str | Path | None = None,
        target: str | None = None,
        vars: "Vars" = None,
        profiles_dir: str | Path | None = None,
    ) -> Self:
        """The warehouse of a dbt project, as `atrisk.connect` opens it."""
        from atrisk.warehouse._project import Project

        return cls(Project(project_dir, target, vars, profiles_dir))

    @property
    def graph(self) -> Graph:
        """The project's models, seeds, snapshots and sources."""
        return self.host.graph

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
        return Engine.connect(self.host.profile)

    @contextlib.contextmanager
    def _running(self) -> Iterator[Engine]:
        connection = self._connection
        try:
            yield connection
        except connection.errors as error:
            raise AtriskError(
                f"The warehouse could not run the query: {connection.cause_of(error)}"
            ) from error

    def dbt(self, *arguments: str) -> Any:
        """Run a dbt command, such as `dbt("run", "--select", "churn")`, without parsing again."""
        self.close()
        return self.project.run(*arguments)

    def relation(self, name: str) -> str:
        """The relation of a model, seed or snapshot, or of the source `source.table`."""
        return self.graph[name].relation or self.subquery(self.model_sql(name))

    def model_columns(self, name: str) -> list[str]:
        """The columns of a model that is built."""
        relation = self.relation(name)
        if not self.exists(relation):
            raise AtriskError(
                f"The model {name!r} is not in the warehouse. Run `dbt build --select +{name}`."
            )
        return self.schema_of(relation).names

    def model_sql(self, name: str) -> str:
        """What a model compiles to on a full refresh."""
        return self.project.compile(self.graph[name].id)

    def table(self, name: str) -> str:
        """The relation that `write(name, ...)` fills: the node's, or else one in the target's schema."""
        if name in self.graph:
            return self.graph[name].relation or self.relation(name)
        return f"{self.host.schema}.{self.quote(name)}"

    @staticmethod
    def subquery(sql: str) -> str:
        """A select as a relation."""
        return f"({sql}\n) as subquery"

    def quote(self, identifier: str) -> str:
        """A name as a quoted SQL identifier."""
        return self.host.quote(identifier)

    def text(self, value: object) -> str:
        """A SQL string literal."""
        return self.host.render("_text", value)

    def sql(self, macro: str, *arguments: Any, **named: Any) -> str:
        """What one of the package's macros compiles to."""
        plain = {name: _plain(value) for name, value in named.items()}
        return str(self.host.render(macro, *map(_plain, arguments), **plain)).strip()

    def macro(self, macro: str, *arguments: Any, **named: Any) -> pd.DataFrame:
        """The rows of one of the package's macros."""
        return self.query(self.sql(macro, *arguments, **named))

    def execute(self, sql: str) -> None:
        """Runs a statement."""
        with self._running() as connection:
            connection.execute(sql)

    def arrow(self, sql: str) -> pa.Table:
        """A query's rows as an Arrow table."""
        with self._running() as connection:
            return connection.fetch(sql)

    def query(self, sql: str) -> pd.DataFrame:
        """A query's rows as a pandas DataFrame."""
        return as_frame(self.arrow(sql))

    def _query_soon(self, sql: str) -> Callable[[], pd.DataFrame]:
        """A call that gives a query's rows. Until then, the query may run beside other work."""
        with self._running() as connection:
            fetch = connection.fetch_soon(sql)

        def rows() -> pd.DataFrame:
            with self._running():
                return as_frame(fetch())

        return rows

    def batches(self, sql: str, rows: int = 100_000) -> Iterator[pd.DataFrame]:
        """A query's rows, at most `rows` at a time."""
        with self._running() as connection:
            for batch in connection.stream(sql, rows):
                yield as_frame(pa.table(batch))

    def schema_of(self, relation: str) -> pa.Schema:
        """A relation's columns and their types."""
        with self._running() as connection:
            return connection.schema_of(relation)

    def exists(self, relation: str) -> bool:
        """Whether a relation can be read."""
        with self._running() as connection:
            return connection.exists(relation)

    @contextlib.contextmanager
    def staged(self, rows: str | Rows | Iterable[Rows], name: str | None = None) -> Iterator[str]:
        """A scratch relation that holds a select's result, a frame or a run of frames."""
        name = self.quote(name) if name else f"atrisk_{uuid.uuid4().hex}"
        with self._running() as connection:
            if isinstance(rows, str):
                relation = connection.stage_query(name, rows)
            else:
                relation = connection.stage(name, as_tables(rows))
        try:
            yield relation
        finally:
            with self._running() as connection:
                connection.unstage(relation)

    def kept(self, rows: str | Rows) -> str:
        """A relation of a select or a frame. In a project, whose models may change, a select stays one."""
        if isinstance(rows, str) and self.host.is_project:
            return self.subquery(rows)
        name = f"atrisk_{uuid.uuid4().hex}"
        with self._running() as connection:
            return (
                connection.stage_query(name, rows)
                if isinstance(rows, str)
                else connection.stage(name, as_tables(rows))
            )

    def given(self, frame: Frame | str, **columns: Any) -> tuple[str, dict[str, Any]]:
        """The relation of a user's frame or model, and a macro's column arguments as SQL over it.

        An `id` of None becomes the row's number.
        """
        if isinstance(frame, str) and self.host.is_project:
            relation, names = self.relation(frame), self.model_columns(frame)
        else:
            table = arrow_of(frame, [*columns.values(), "dbt_is_deleted"])
            if columns.get("id", "") is None:
                columns["id"] = "_row_number"
                table = table.append_column("_row_number", pa.array(np.arange(1, len(table) + 1)))
            relation, names = self.kept(table), table.column_names
        return relation, {name: as_sql(_plain(value), names, self) for name, value in columns.items()}

    def write(self, name: str, rows: str | Rows | Iterable[Rows], replacing: str | None = None) -> str:
        """Put `rows` in the table `name`, all or nothing, and return its relation.

        They take the place of the rows that meet the SQL condition `replacing`, or of all rows.
        """
        table = self.table(name)
        with self.staged(rows) as staged, self.writing(table):
            schema = self.graph[name].schema if name in self.graph else self.host.schema
            self.replace_rows(table, schema, staged, replacing)
        return table

    @contextlib.contextmanager
    def writing(self, table: str) -> Iterator[None]:
        """Keeps other runs from writing `table`, and first undoes any write to it that was cut short."""
        with self._running() as connection, connection.writing(table):
            yield

    def add_columns(self, table: str, columns: Mapping[str, str]) -> None:
        """Within `writing`: gives the table those of `columns` ({name: type}) that it lacks."""
        present = self.schema_of(table).names
        if missing := {self.quote(name): kind for name, kind in columns.items() if name not in present}:
            with self._running() as connection:
                connection.add_columns(table, missing)

    def replace_rows(
        self,
        table: str,
        schema: str,
        staged: str,
        replacing: str | None = None,
    ) -> None:
        """`write`, from a scratch relation and within `writing`."""
        with self._running() as connection:
            if not connection.exists(table):
                connection.create_schema(schema)
                connection.replace_table(table, staged)
                return
            incoming, present = connection.schema_of(staged), connection.schema_of(table)
            declared = any(node.relation == table for node in self.graph.by_id.values())
            if replacing or declared or present == incoming:
                columns = ", ".join(map(self.quote, incoming.names))
                connection.replace_rows(table, staged, columns, replacing or "true")
            else:
                connection.replace_table(table, staged)


def _plain(value: Any) -> Any:
    """NumPy and pandas values as the numbers and lists that Jinja knows."""
    if isinstance(value, datetime.date | np.datetime64):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value
