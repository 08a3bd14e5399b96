"""Where a study's scores and predictions are stored."""

import warnings
from dataclasses import dataclass

from atrisk._contract import companion_name
from atrisk.errors import AtriskError, AtriskWarning
from atrisk.warehouse import Warehouse


@dataclass(frozen=True)
class Output:
    name: str
    relation: str
    schema: str


def output_table(warehouse: Warehouse, study: str, role: str) -> Output:
    """Its own dbt model; or the table that has its rows so far; or a new one beside the study."""
    graph, name = warehouse.graph, companion_name(study, role)
    schemas = dict.fromkeys([*([graph[study].schema] if study in graph else []), warehouse.host.schema])
    plain = [Output(name, f"{schema}.{warehouse.quote(name)}", schema) for schema in schemas]
    stored = [
        node
        for node in graph.models
        if f"stored_{role}" in node.macros and study in graph and node.parents == (graph[study].id,)
    ]
    if name in graph:
        stored = [graph[name]]
    elif len(stored) > 1:
        raise AtriskError(
            f"Several models call atrisk.stored_{role} on {study}: "
            f"{', '.join(node.name for node in stored)}. Keep one, or name one {name}."
        )
    declared = [Output(node.name, node.relation or "", node.schema) for node in stored]
    same = [(node.schema, node.identifier) for node in stored]
    filled = [
        table for table in plain if (table.schema, name) not in same and warehouse.exists(table.relation)
    ]
    chosen = [*(declared if name in graph else []), *filled, *declared, *plain][0]
    for other in [*declared, *filled]:
        if other != chosen:
            warnings.warn(
                f"Both {chosen.relation} and {other.relation} are tables of {study}'s {role}. Only the first "
                "is used. Move the rows into one of them, and drop the other.",
                AtriskWarning,
                stacklevel=2,
            )
    return chosen


def writable_table(warehouse: Warehouse, study: str, role: str) -> Output:
    table = output_table(warehouse, study, role)
    if table.name in warehouse.graph and warehouse.graph[table.name].materialized != "incremental":
        raise AtriskError(
            f"The project has a model {table.name}, so dbt would erase the {role} that are written there. "
            f"Make it `{{{{ atrisk.stored_{role}(...) }}}}`, or rename it."
        )
    return table
