"""A dbt project's nodes, as plain data."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from atrisk.errors import AtriskError


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot or source."""

    id: str
    #: What users call it: `churn`, `churn.v1` for a version that is not the latest, or `source.table`.
    name: str
    kind: str
    #: How a model would refer to it, such as `ref("churn", v=1)`.
    reference: str
    #: None for an ephemeral model.
    relation: str | None
    schema: str
    identifier: str
    other_names: tuple[str, ...] = ()
    materialized: str | None = None
    is_sql: bool = False
    parents: tuple[str, ...] = ()
    #: The package's public macros that it may call, directly or through other macros.
    macros: frozenset[str] = frozenset()
    #: Each `meta.atrisk` that applies to it, the weakest first.
    declarations: tuple[Any, ...] = field(default=(), compare=False)
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class DataTest:
    """One use of the package's generic tests."""

    id: str
    kind: str
    #: The id of the node that it tests, and those of all that it reads.
    tested: str
    parents: tuple[str, ...]
    only_warns: bool


class Graph:
    def __init__(self, nodes: Iterable[Node] = (), tests: Iterable[DataTest] = ()) -> None:
        """Of two nodes with one name, the later has it."""
        self.by_id: Mapping[str, Node] = {node.id: node for node in nodes}
        self.tests = list(tests)
        nodes = self.by_id.values()
        self._by_name = {name: node for node in nodes for name in node.other_names}
        self._by_name |= {node.name: node for node in nodes}

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Node:
        if name not in self:
            close = difflib.get_close_matches(name, self._by_name)
            hint = f"Did you mean {' or '.join(close)}?" if close else "`dbt ls` lists those that it has."
            raise AtriskError(f"The project has no model named {name!r}. {hint}")
        return self._by_name[name]

    @property
    def models(self) -> list[Node]:
        named = (node for node in self.by_id.values() if node.kind == "model" and self[node.name] is node)
        return sorted(named, key=lambda node: node.name)

    def parents(self, node: Node) -> list[Node]:
        return [self.by_id[parent] for parent in node.parents if parent in self.by_id]

    def ancestors(self, node: Node, stop_at: Callable[[Node], bool] = lambda node: False) -> list[Node]:
        """All that `node` reads, parents before children, without looking behind those that `stop_at`."""
        found: dict[str, Node] = {}

        def visit(child: Node) -> None:
            for parent in self.parents(child):
                if parent.id not in found:
                    if not stop_at(parent):
                        visit(parent)
                    found[parent.id] = parent

        visit(node)
        return list(found.values())
