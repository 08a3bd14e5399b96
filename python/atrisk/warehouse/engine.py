"""What the Python layer needs from an engine: SQL in, Arrow in and out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import pyarrow as pa


class Engine(ABC):
    #: What the engine's driver raises.
    errors: tuple[type[Exception], ...]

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

    def cause_of(self, error: Exception) -> str:
        """The engine's own words, without the generated SQL that it quotes."""
        return str(error).split("\nLINE ")[0].strip()

    def unstage(self, relation: str) -> None:
        self.execute(f"drop table if exists {relation}")

    def schema_of(self, relation: str) -> pa.Schema:
        return self.fetch(f"select * from {relation} limit 0").schema

    def exists(self, relation: str) -> bool:
        try:
            self.schema_of(relation)
        except self.errors:
            return False
        return True

    def recover(self, table: str) -> None:  # noqa: B027
        """Undo an interrupted write to `table`. An engine with transactions has nothing to undo."""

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
