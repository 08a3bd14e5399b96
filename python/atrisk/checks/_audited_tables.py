"""`atrisk audit` of a file or a model: which columns are read, scanned and taken as the id."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from atrisk import _contract as contract
from atrisk._files import FileOptions, read_table
from atrisk.checks._labels import audit, label_rates
from atrisk.checks._request import AuditRequest, AuditResult
from atrisk.checks._right_model import jinja_literal, right_model
from atrisk.errors import AtriskError
from atrisk.warehouse import Warehouse
from atrisk.warehouse._given_frames import as_sql
from atrisk.warehouse._names import sql_name

#: Columns that nobody named are scanned as possible features, up to this many columns and values.
MOST_SCANNED_COLUMNS = 50
MOST_SCANNED_VALUES = 10_000_000


def audit_file(path: Path, request: AuditRequest, options: FileOptions | None = None) -> AuditResult:
    kinds: dict[Any, Any] = dict.fromkeys([*request.features, *request.group_by], "auto") | {
        request.subject: "text",
        request.weight: "number",
        request.event: "time",
        request.origin: "time",
        request.label: "flag",
    }
    kinds.pop(None, None)
    table = read_table(
        path,
        kinds,
        options,
        others=not request.features,
        as_of=request.as_of,
        timezone=request.timezone,
        unit=request.unit,
    )
    warehouse, source = Warehouse.in_memory(), f"ref({jinja_literal(sql_name(path.stem, []))})"
    result = _audit(warehouse, warehouse.kept(table.data), source, request.renamed(table.names))
    return replace(result, notes=table.notes + result.notes)


def audit_model(warehouse: Warehouse, name: str, request: AuditRequest) -> AuditResult:
    """Each of the request's columns is one of the model's, or else a SQL expression."""
    quoted = {column: _quoted(warehouse, column) for column in warehouse.model_columns(name)}
    source = warehouse.graph[name].reference
    return _audit(warehouse, warehouse.relation(name), source, request.renamed(quoted))


def _audit(warehouse: Warehouse, relation: str, source: str, request: AuditRequest) -> AuditResult:
    shared: dict[str, Any] = {
        "label": request.label,
        "origin": request.origin,
        "as_of": request.as_of.isoformat(),
        "unit": request.unit,
        "weight": request.weight,
        "timezone": request.timezone,
    }
    rates = label_rates(warehouse, relation, **shared)
    schema = warehouse.schema_of(relation)
    others = [] if request.features else _possible_features(warehouse, schema, request)
    most = min(MOST_SCANNED_COLUMNS, MOST_SCANNED_VALUES // max(1, int(rates["n"].sum())))
    notes = []
    if others[most:]:
        notes.append(
            f"{len(others[most:])} columns were not scanned for leaks. Name features with --feature."
        )
    findings = audit(
        warehouse,
        relation,
        **shared,
        horizon=request.horizon,
        event=request.event,
        subject=request.subject,
        features=request.features,
        group_by=request.group_by,
        other_columns=others[:most],
    )
    if rates.empty:
        reasons = findings["message"][findings["signature"] == "unusable_rows"]
        raise AtriskError("No row can be audited. " + next(iter(reasons), "The table is empty."))
    return AuditResult(
        findings,
        rates,
        right_model(source, _unique_id(warehouse, relation, schema, request), request),
        notes,
    )


def _quoted(warehouse: Warehouse, name: str) -> str:
    return str(as_sql(name, [name], warehouse))


def _is_id(name: str) -> bool:
    return name.lower() == "id" or name.lower().endswith(("_id", "_key")) or name.endswith(("Id", "ID"))


def _possible_features(warehouse: Warehouse, schema: pa.Schema, request: AuditRequest) -> list[str]:
    flat = (field.name for field in schema if not pa.types.is_nested(field.type))
    names = [
        _quoted(warehouse, name)
        for name in contract.feature_columns(warehouse, flat)
        if not _is_id(name) and name != "horizon"
    ]
    return [name for name in names if name.lower() not in map(str.lower, request.columns)]


def _unique_id(warehouse: Warehouse, relation: str, schema: pa.Schema, request: AuditRequest) -> str:
    """The first id that tells the rows apart, or else a row number."""
    ids = [request.subject] if request.subject else []
    for column in ids + [_quoted(warehouse, name) for name in schema.names if _is_id(name)][:3]:
        if warehouse.query(f"select count(distinct {column}) = count(*) as is_key from {relation}").iloc[
            0, 0
        ]:
            return column
    return f"row_number() over (order by {', '.join([*ids, request.origin])})"
