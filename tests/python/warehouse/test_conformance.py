"""The test that users run on their own warehouse, and the adapters that are refused."""

import re
from types import SimpleNamespace

import duckdb
import pytest

from atrisk import AtriskError
from atrisk.warehouse._standalone import Macros

SOURCES = Macros("duckdb", '"').sources
PRIMITIVES = sorted(set(re.findall(r'adapter\.dispatch\("(\w+)"', " ".join(SOURCES.values()))))
# Each of these runs, and is wrong in a way that another dialect could be.
MISTAKES = {
    "same(left, right)": "{{ left }} = {{ right }}",
    "text(value)": "'{{ value | replace(\"'\", '') }}'",
    "matches(text, pattern)": "regexp_matches({{ text }}, {{ pattern | replace('$', '') }})",
    "days_between(first, last)": "({{ last }} - {{ first }} + 1)",
    "micros(moment)": "(1000 * epoch_ms({{ moment }}))",
    "change_zone(moment, from_zone, to_zone)": "({{ moment }} + interval 5 hours)",
    "zoned_in_utc(value)": "cast(timezone('Europe/Paris', try_cast({{ value }} as timestamptz)) as "
    "timestamp)",
    "series(first, last)": "unnest(range({{ first }}, {{ last }}))",
    "join_integers(value)": "array_to_string(list_sort(list(cast({{ value }} as text))), ',')",
    "with_commas(value)": "cast({{ value }} as text)",
    "wide_integer(value)": "cast({{ value }} as double)",
    "extreme(function, values)": "({{ function }}({{ values | join(', ') }}) + 0 * "
    "({{ values | join(' + ') }}))",
    "joined(separator, texts)": "array_to_string(list_transform([{{ texts }}], lambda x: coalesce(x, '')), "
    "{{ separator }})",
    "sum_of_counts(count, over)": "cast(sum(cast({{ count }} as float)) {{ over }} as bigint)",
    "any(condition)": "bool_and({{ condition }})",
    "partition_by(keys)": "",
    "shifted(moment, count, unit)": "({{ moment }} + {{ count }} * interval "
    "'{{ '30 days' if unit == 'month' else '1 ' ~ unit }}')",
    "first_day(moment, unit)": "cast(date_trunc('{{ unit }}', {{ moment }} + interval 1 day) - "
    "interval 1 day "
    "as date)",
    "last_part(text)": "split_part({{ text }}, ',', 2)",
    "split(text)": "unnest(string_split({{ text }}, ',')[2:])",
    "with_decimals(value, digits)": "cast(trunc({{ value }}, {{ digits }}) as text)",
    "is_present(column)": "true",
    "time_type(value)": "case when typeof({{ value }}) like 'TIME%' then 'naive' when typeof({{ value }}) = "
    "'DATE' then "
    "'date' end",
    "naive(value)": "cast(try_cast({{ value }} as date) as timestamp)",
    "from_micros(micros)": "epoch_ms({{ micros }} // 1000)",
    "as_number(value)": "try_cast({{ value }} as int)",
    "with_optional(relation, column, fallback, columns)": "select {{ columns }} from (select "
    "{{ fallback }} as "
    "{{ column }})",
    "stop_if(condition, message)": "0",
}
# These have no case of their own, and spoil the answer of a macro.
DEEPER_MISTAKES = {
    "types": ('"double": "double"', '"double": "float"'),
    "as_of_join": (">=", "<="),
    "running_totals": ("keys, order), keys", "keys, '-' ~ order), keys"),
    "running_counts": ("sorted, keys, columns, 1)", "sorted, ['1'], columns, 1)"),
    "small": ("from {{ relation }})", "from {{ relation }} where false)"),
    "sorted": ("order by", "order by random(),"),
    "latest": ("last_value", "first_value"),
    "greatest_so_far": ("max(", "min("),
    "row_key": ("row_number() over ()", "1"),
    "lanes": ('"1)"', '"0)"'),
    "id_key": ("{{ id }}", "0"),
}


def macros_with(adapter="duckdb", run=lambda sql: duckdb.sql(sql).fetchall(), **sources):
    macros = Macros(adapter, '"')
    macros.sources |= sources
    macros.jinja.globals |= {
        "log": lambda *_, **__: None,
        "run_query": lambda sql: SimpleNamespace(rows=run(sql)),
    }
    return macros


@pytest.mark.engines
@pytest.mark.emulators
@pytest.mark.spark_short
def test_it_passes(warehouse):
    if not warehouse.host.is_project:
        # dbt cannot connect to BigQuery's reference engine. The macro raises if an answer differs.
        macros_with(warehouse.engine, lambda sql: warehouse.query(sql).to_numpy().tolist()).conformance()
        return
    assert warehouse.dbt("run-operation", "atrisk.conformance").results[0].status == "success"


def test_its_queries_use_every_primitive():
    macros, used = macros_with(), set()
    adapter = macros.jinja.globals["adapter"]
    dispatch = adapter.dispatch
    adapter.dispatch = lambda name, namespace: (used.add(name), dispatch(name, namespace))[1]
    macros.conformance()
    # That one is a setting of dbt, which refuses a wrong one.
    assert sorted(used | {"_append_strategy"}) == PRIMITIVES


@pytest.mark.parametrize("signature", MISTAKES)
def test_a_wrong_primitive_is_named(signature):
    name = signature.split("(")[0]
    source = f"{{% macro duckdb___{signature} %}}{MISTAKES[signature]}{{% endmacro %}}"
    macros = macros_with(**{f"duckdb___{name}": source})
    macros._macro_cases = list
    with pytest.raises(AtriskError, match=f"\n{name}: expected"):
        macros.conformance()


@pytest.mark.slow
@pytest.mark.parametrize("name", DEEPER_MISTAKES)
def test_a_wrong_primitive_spoils_a_macro(name):
    source, (right, wrong) = " ".join(SOURCES[f"duckdb___{name}"].split()), DEEPER_MISTAKES[name]
    assert right in source
    with pytest.raises(AtriskError, match="gives wrong answers"):
        macros_with(**{f"duckdb___{name}": source.replace(right, wrong)}).conformance()


@pytest.mark.parametrize(("adapter", "inherits"), [("redshift", "postgres"), ("trino", None)])
def test_an_unsupported_adapter_is_refused_while_compiling(adapter, inherits):
    macros = macros_with(inherits or adapter)
    macros.jinja.globals["adapter"].type = lambda: adapter
    with pytest.raises(AtriskError, match=f"atrisk.labels: the adapter `{adapter}` is not supported"):
        macros.labels("study", 12)


def test_every_primitive_has_a_default_so_that_any_project_parses():
    assert [name for name in PRIMITIVES if f"default__{name}" not in SOURCES] == []


def test_an_adapter_with_its_own_primitives_stops_if_least_gives_null():
    own = {
        name.replace("duckdb", "mine"): source.replace(
            f"macro {name}", f"macro {name.replace('duckdb', 'mine')}"
        )
        for name, source in SOURCES.items()
        if name.startswith("duckdb___")
    }
    own["mine___types"] = re.sub(r'"adapters": \[.*?\],', "", own["mine___types"])
    sql = macros_with("mine", **own).spells_from_durations("(select 1 as id, 3 as t)", "id", "t", "true")
    assert duckdb.sql(sql).df().duration.tolist() == [3]
    with duckdb.connect() as other, pytest.raises(duckdb.Error, match="to skip NULL"):
        other.execute("create macro least(a, b) as case when a < b then a when a >= b then b end")
        other.sql(sql).fetchall()


def test_a_failed_operation_is_an_error(warehouse):
    with pytest.raises(AtriskError, match="run-operation failed"):
        warehouse.dbt("run-operation", "atrisk.conformance", "--args", "{colour: red}")
