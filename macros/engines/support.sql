{#
    dbt lets an adapter inherit another's macros, as Redshift does Postgres's. So each set of primitives in this
    package lists, in its `_types`, the `adapters` that it is for. A set from another package has no such list.
#}
{% macro default___types() %} {{ return({"adapters": []}) }} {% endmacro %}

{# What is wrong with running on this adapter, or none. #}
{% macro _adapter_problem() %}
    {% set served = adapter.dispatch("_types", "atrisk")().get("adapters") %}
    {% if served is none or adapter.type() in served %} {{ return(none) }} {% endif %}
    {{
        return(
            "the adapter `"
            ~ adapter.type()
            ~ "` is not supported, and its answers could be wrong. Use DuckDB, Postgres or Spark, or supply its"
            ~ " primitives as docs/engines.md describes."
        )
    }}
{% endmacro %}

{# On another package's primitives, `query` stops where the engine would otherwise turn events into censoring. #}
{% macro _guarded(query) %}
    {% if "adapters" in adapter.dispatch("_types", "atrisk")() %} {{ return(query) }} {% endif %}
    {% set stop = atrisk._stop_if(
        "least(1, null) is null or greatest(1, null) is null or concat_ws('', 'a', null) is null",
        "atrisk needs least, greatest and concat_ws to skip NULL, and on this engine they do not.",
    ) %}
    {{ return("select * from (" ~ query ~ ") as guarded where " ~ stop ~ " <> 1") }}
{% endmacro %}
