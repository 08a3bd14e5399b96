"""BigQuery's SQL on ZetaSQL, Google's reference engine for it.

Tables are held here, and sent with each query.
"""

import datetime
import re
from functools import cache, cached_property

import pyarrow as pa
import pytest
import wasmtime
from zetasql.core import ServerError, ZetaSqlLocalService, wasm_client
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as messages
from zetasql.wasi._pb2.zetasql.public import options_pb2, type_pb2

from atrisk.warehouse._standalone import Macros, Standalone
from atrisk.warehouse.engine import Engine, Profile
from support.servers import CONNECTION_ZONE

# Only what BigQuery's manual has too. The engine knows much more, such as lateral joins.
FEATURES = [
    "ADDITIONAL_STRING_FUNCTIONS",
    "ANALYTIC_FUNCTIONS",
    "BIGNUMERIC_TYPE",
    "CIVIL_TIME",
    "DATE_ARITHMETICS",
    "DATE_TIME_CONSTRUCTORS",
    "EXTENDED_DATE_TIME_SIGNATURES",
    "IS_DISTINCT",
    "NULLS_FIRST_LAST_IN_ORDER_BY",
    "NUMERIC_TYPE",
    "ORDER_BY_IN_AGGREGATE",
    "SELECT_STAR_EXCEPT_REPLACE",
    "WITH_ON_SUBQUERY",
]
TYPES = {
    type_pb2.TYPE_BOOL: (pa.bool_(), "bool_value"),
    type_pb2.TYPE_INT64: (pa.int64(), "int64_value"),
    type_pb2.TYPE_DOUBLE: (pa.float64(), "double_value"),
    type_pb2.TYPE_STRING: (pa.string(), "string_value"),
    type_pb2.TYPE_DATE: (pa.date32(), "date_value"),
    type_pb2.TYPE_DATETIME: (pa.timestamp("us"), "datetime_value"),
    type_pb2.TYPE_TIMESTAMP: (pa.timestamp("us", "UTC"), "timestamp_value"),
    type_pb2.TYPE_BIGNUMERIC: (pa.float64(), "bignumeric_value"),
}
MOST_ROWS = 250
# The widths of a datetime's fields, from its year to its second.
BITS = (14, 4, 5, 5, 6, 6)


@cache
def _client():
    def with_cache():
        config = wasmtime.Config()
        config.cache = True
        return config

    # Compiling the engine takes half a minute.
    wasm_client.Config = with_cache
    return ZetaSqlLocalService().wasm_client


def _kind(arrow_type):
    if pa.types.is_timestamp(arrow_type):
        return type_pb2.TYPE_TIMESTAMP if arrow_type.tz else type_pb2.TYPE_DATETIME
    if pa.types.is_integer(arrow_type):
        return type_pb2.TYPE_INT64
    return next(kind for kind, (own, _) in TYPES.items() if own == arrow_type)


def _write(cell, kind, value):
    if value is None:
        return
    if kind == type_pb2.TYPE_TIMESTAMP:
        cell.timestamp_value.FromDatetime(value)
    elif kind == type_pb2.TYPE_DATETIME:
        packed = 0
        for width, field in zip(BITS, value.timetuple(), strict=False):
            packed = packed << width | field
        cell.datetime_value.bit_field_datetime_seconds = packed
        cell.datetime_value.nanos = 1000 * value.microsecond
    else:
        is_date = kind == type_pb2.TYPE_DATE
        setattr(cell, TYPES[kind][1], (value - datetime.date(1970, 1, 1)).days if is_date else value)


def _read(cell, kind):
    if not cell.HasField(TYPES[kind][1]):
        return None
    value = getattr(cell, TYPES[kind][1])
    if kind == type_pb2.TYPE_TIMESTAMP:
        return value.ToMicroseconds()
    if kind == type_pb2.TYPE_BIGNUMERIC:
        return int.from_bytes(value, "little", signed=True) / 10**38
    if kind == type_pb2.TYPE_DATETIME:
        packed = value.bit_field_datetime_seconds
        fields = (packed >> sum(BITS[place + 1 :]) & (1 << width) - 1 for place, width in enumerate(BITS))
        return datetime.datetime(*fields, value.nanos // 1000)
    return value


class ReferenceEngine(Engine, adapter="zetasql"):
    errors = (ServerError,)

    def __init__(self, profile):
        self.tables = {}

    def fetch(self, sql):
        request = messages.EvaluateQueryRequest(sql=sql)
        request.options.default_timezone = CONNECTION_ZONE
        request.options.error_message_mode = options_pb2.ERROR_MESSAGE_MULTI_LINE_WITH_CARET
        language, catalog = request.options.language_options, request.simple_catalog
        language.product_mode = options_pb2.PRODUCT_EXTERNAL
        language.enabled_language_features.extend(f"FEATURE_{name}" for name in FEATURES)
        catalog.builtin_function_options.language_options.CopyFrom(language)
        # BigQuery has these names for INT64, and the reference engine does not.
        for name in ("int", "bigint", "smallint"):
            catalog.named_type.add(name=name).type.type_kind = type_pb2.TYPE_INT64
        for name in self.tables.keys() & set(re.findall(r"\w+", sql)):
            table, described = self.tables[name], catalog.table.add(name=name)
            kinds, content = (
                [_kind(field.type) for field in table.schema],
                request.table_content[name].table_data,
            )
            content.SetInParent()
            for column, kind in zip(table.column_names, kinds, strict=True):
                described.column.add(name=column).type.type_kind = kind
            for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
                row = content.row.add()
                for kind, value in zip(kinds, values, strict=True):
                    _write(row.cell.add(), kind, value)
        response = _client().call_grpc_func(
            "ZetaSqlLocalService_EvaluateQuery", request, messages.EvaluateQueryResponse
        )
        rows, columns = response.content.table_data.row, response.prepared.columns
        arrays = [
            pa.array([_read(row.cell[index], kind) for row in rows], TYPES[kind][0])
            for index, kind in enumerate(column.type.type_kind for column in columns)
        ]
        return pa.table(arrays, names=[column.name for column in columns])

    def stream(self, sql, rows):
        yield from self.fetch(sql).to_batches(rows)

    def execute(self, sql):
        self.fetch(sql)

    def stage(self, name, tables):
        if len(table := pa.concat_tables(tables)) > MOST_ROWS:
            pytest.skip("too many rows for the reference engine")
        self.tables[name.strip("`")] = table
        return name

    def stage_query(self, name, sql):
        return self.stage(name, [self.fetch(sql)])

    def unstage(self, relation):
        del self.tables[relation.strip("`")]

    def close(self):
        self.tables.clear()


class ReferenceHost(Standalone):
    """The macros as dbt-bigquery would render them."""

    engine = "bigquery"
    profile = Profile("zetasql", {}, lambda: None)

    @cached_property
    def macros(self):
        return Macros("bigquery", "`")

    def render(self, macro, *arguments, **named):
        return getattr(self.macros, macro)(*arguments, **named)

    def quote(self, identifier):
        return f"`{identifier}`"
