{#
    Windows that take rows in turn. DuckDB is several times as fast if the rows are sorted first and the window
    has no order of its own. It then runs on from one key to the next, so callers subtract what came before.
    `_sorted` follows `from` and takes a name or a bracketed select, and every window of that select must be `over (_in_turn ...)` with the same arguments.
#}
{% macro _sorted(relation, keys, order) %}
    {{ return(adapter.dispatch("_sorted", "atrisk")(relation, keys, order) | trim) }}
{% endmacro %}

{% macro default___sorted(relation, keys, order) %} {{ relation }} as sorted {% endmacro %}

{% macro duckdb___sorted(relation, keys, order) %}
    (
        {{ relation[1:-1] if relation.endswith(")") else "select * from " ~ relation }}
        order by {{ (keys + [order]) | join(", ") }}
    )
{% endmacro %}

{% macro _in_turn(keys, order) %}
    {{ return(adapter.dispatch("_in_turn", "atrisk")(keys, order) | trim) }}
{% endmacro %}

{% macro default___in_turn(keys, order) %}
    {{ atrisk._partition_by(keys) }} order by {{ order }}
{% endmacro %}

{% macro duckdb___in_turn(keys, order) %} {% endmacro %}

{#
    A window function for the last value that is not NULL, of values that never fall within a key.
    All such values in one select must be NULL in the same rows, or DuckDB 1.5 reads each at the rows of another.
#}
{% macro _latest(value) %}
    {{ return(adapter.dispatch("_latest", "atrisk")(value) | trim) }}
{% endmacro %}

{% macro default___latest(value) %} max({{ value }}) {% endmacro %}

{% macro duckdb___latest(value) %} last_value({{ value }} ignore nulls) {% endmacro %}

{# The greatest bigint `value` so far within `key`, a `_row_key`. `over` is that of a running total. #}
{% macro _greatest_so_far(value, key, over) %}
    {{ return(adapter.dispatch("_greatest_so_far", "atrisk")(value, key, over) | trim) }}
{% endmacro %}

{% macro default___greatest_so_far(value, key, over) %} max({{ value }}) {{ over }} {% endmacro %}

{# Each key's values are lifted above all earlier ones, which then no longer fit a bigint. #}
{% macro duckdb___greatest_so_far(value, key, over) %}
    {% set lift = "(cast(" ~ key ~ " as hugeint) << 64)" %}
    try_cast(max({{ lift }} + {{ value }}) {{ over }} - {{ lift }} as bigint)
{% endmacro %}

{# In a CTE that is `_stored`: a stand-in for its unique `key` that is quick to sort and to join. #}
{% macro _row_key(key) %}
    {{ return(adapter.dispatch("_row_key", "atrisk")(key) | trim) }}
{% endmacro %}

{% macro default___row_key(key) %} {{ key }} {% endmacro %}

{% macro duckdb___row_key(key) %} cast(row_number() over () as uinteger) {% endmacro %}

{% macro postgres___row_key(key) %} row_number() over () {% endmacro %}

{# Follows `name as` for a CTE that must run only once. #}
{% macro _stored() %} {{ return(adapter.dispatch("_stored", "atrisk")() | trim) }} {% endmacro %}

{% macro default___stored() %} {% endmacro %}

{% macro duckdb___stored() %} materialized {% endmacro %}

{% macro postgres___stored() %} materialized {% endmacro %}

{# `relation` in parts, by an integer `_row_key`, for a query of sequences. DuckDB gives each sequence one thread. #}
{% macro _lanes(relation, key) %}
    {{ return(adapter.dispatch("_lanes", "atrisk")(relation, key)) }}
{% endmacro %}

{% macro default___lanes(relation, key) %} {{ return([relation]) }} {% endmacro %}

{% macro duckdb___lanes(relation, key) %}
    {% set part = "(select * from " ~ relation ~ " where " ~ key ~ " % 2 = " %}
    {{ return([part ~ "0)", part ~ "1)"]) }}
{% endmacro %}
