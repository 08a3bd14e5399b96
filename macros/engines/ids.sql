{#
    Ids of different types match as text, so '7' is 7 and '007' is not. Each side selects `_id_key(id) as NAME`
    and ends with `_id_type_of` the other side's.
#}
{% macro _id_key(id) %}
    {{ return(adapter.dispatch("_id_key", "atrisk")(id) | trim) }}
{% endmacro %}

{% macro _id_type_of(id, relation, name) %}
    {{ return(adapter.dispatch("_id_type_of", "atrisk")(id, relation, name) | trim) }}
{% endmacro %}

{% macro default___id_key(id) %} {{ atrisk._as_text(id) }} {% endmacro %}

{% macro default___id_type_of(id, relation, name) %} {% endmacro %}

{# A union has the type that holds both sides, so two numbers stay numbers, which is much faster. #}
{% macro duckdb___id_key(id) %} {{ id }} {% endmacro %}

{% macro duckdb___id_type_of(id, relation, name) %}
    {{
        return(
            "union all by name select "
            ~ id
            ~ " as "
            ~ name
            ~ " from "
            ~ relation
            ~ " where false"
        )
    }}
{% endmacro %}
