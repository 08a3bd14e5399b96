"""What the Python layer needs from an engine: SQL in, Arrow in and out."""

from __future__ import annotations

import contextlib
import hashlib
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from atrisk.errors import AtriskError
from atrisk.warehouse._names import double_quoted


@dataclass(frozen=True)
class Profile:
    """A target of profiles.yml."""

    #: Its `type`.
    adapter: str
    settings: Mapping[str, Any] = field(repr=False)
    #: Gives a new connection of the engine's own driver, opened as dbt would open it.
    open: Callable[[], Any]
    #: Its schema, as SQL.
    schema: str = ""
    #: Gives a column's name as SQL.
    quote: Callable[[str], str] = double_quoted


class Engine(ABC):
    """A subclass registers itself for a dbt adapter: `class MyEngine(Engine, adapter="mine")`."""

    #: What the engine's driver raises.
    errors: tuple[type[Exception], ...]
    _registered: ClassVar[dict[str, type[Engine]]] = {}

    def __init_subclass__(cls, adapter: str | None = None) -> None:
        if adapter:
            Engine._registered[adapter] = cls

    @staticmethod
    def connect(profile: Profile) -> Engine:
        """An engine that is not imported yet is looked for beside this module, and among entry points."""
        adapter, beside = profile.adapter, f"{__package__}._{profile.adapter}_engine"
        if adapter not in Engine._registered:
            if find_spec(beside):
                import_module(beside)
            for entry in entry_points(group="atrisk.engines", name=adapter):
                entry.load()
        if adapter not in Engine._registered:
            raise AtriskError(
                f"atrisk's Python layer has no engine for {adapter}, which this profile is for. "
                "The manual's page on engines lists those that it has, and says how to add one."
            )
        return Engine._registered[adapter](profile)

    @abstractmethod
    def __init__(self, profile: Profile) -> None: ...

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table: ...

    @abstractmethod
    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        """The result in bounded memory. Other statements may run between batches."""

    @abstractmethod
    def stage(self, name: str, tables: Iterator[pa.Table]) -> str:
        """Put one or more tables of one schema in a scratch table, and return its SQL name."""

    @abstractmethod
    def stage_query(self, name: str, sql: str) -> str: ...

    @abstractmethod
    def close(self) -> None: ...

    def fetch_soon(self, sql: str) -> Callable[[], pa.Table]:
        """A call that gives the result. An engine may start on the query before it is made."""
        return lambda: self.fetch(sql)

    def cause_of(self, error: Exception) -> str:
        """The engine's own words, without the generated SQL that it quotes."""
        return str(error).split("\nLINE ")[0].strip()

    def unstage(self, relation: str) -> None:
        self.execute(f"drop table if exists {relation}")

    def schema_of(self, relation: str) -> pa.Schema:
        return self.fetch(f"select * from {relation} limit 0").schema

    def is_missing(self, error: Exception) -> bool:
        """Whether the error says that there is no such table, and not that it could not be read."""
        return True

    def exists(self, relation: str) -> bool:
        try:
            self.schema_of(relation)
        except self.errors as error:
            if not self.is_missing(error):
                raise
            return False
        return True

    def create_schema(self, schema: str) -> None:
        self.execute(f"create schema if not exists {schema}")

    @contextlib.contextmanager
    def writing(self, table: str) -> Iterator[None]:
        """Waits until no other run writes `table`. The lock ends with its process, however that ends."""
        from filelock import FileLock

        name = hashlib.sha256(f"{Path.home()} {table}".encode()).hexdigest()[:32]
        with FileLock(Path(tempfile.gettempdir()) / f"atrisk-{name}.lock"):
            yield

    def add_columns(self, table: str, columns: Mapping[str, str]) -> None:
        """`columns` has each quoted name with its SQL type."""
        self._atomically(*(f"alter table {table} add column {name} {kind}" for name, kind in columns.items()))

    def replace_table(self, table: str, staged: str) -> None:
        self._atomically(f"drop table if exists {table}", f"create table {table} as select * from {staged}")

    def replace_rows(self, table: str, staged: str, columns: str, where: str) -> None:
        self._atomically(
            f"delete from {table} where {where}",
            f"insert into {table} ({columns}) select {columns} from {staged}",
        )

    def _atomically(self, *statements: str) -> None:
        self.execute("begin")
        try:
            for statement in statements:
                self.execute(statement)
        except BaseException:
            self.execute("rollback")
            raise
        self.execute("commit")
