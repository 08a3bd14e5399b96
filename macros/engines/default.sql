{# The primitives that at least two engines write alike. #}
{% macro default___text(value) %}
    {{ return("'" ~ value | replace("'", "''") ~ "'") }}
{% endmacro %}

{% macro default___same(left, right) %} {{ left }} is not distinct from {{ right }} {% endmacro %}

{% macro default___days_between(first_date, last_date) %}
    (({{ last_date }}) - ({{ first_date }}))
{% endmacro %}

{% macro default___change_zone(moment, from_zone, to_zone) %}
    timezone({{ to_zone }}, timezone({{ from_zone }}, {{ moment }}))
{% endmacro %}

{% macro default___split(text) %} unnest(string_to_array({{ text }}, ',')) {% endmacro %}

{% macro default___compute_once() %} {% endmacro %}

{% macro default___renamed(relation, columns, prefix) %}
    select
        {% for column in columns %}
            {{ column }} as {{ prefix ~ column }},
        {% endfor %} * {{ atrisk._except(columns) }}
    from {{ relation }}
{% endmacro %}

{% macro default___inlined() %} not materialized {% endmacro %}

{% macro default___longest_name() %} {{ return(none) }} {% endmacro %}

{# A name that the inner select lacks is looked up in the outer one. #}
{% macro default___with_optional(relation, column, fallback, columns) %}
    select found.*
    from (select {{ fallback }} as {{ column }}) as fallback
    cross join lateral(select {{ columns }} from {{ relation }}) as found
{% endmacro %}

{# For engines that have infinite times: they become the first and the last time that all can hold. #}
{% macro _finite(moment, type) -%}
    least(greatest({{ moment }}, {{ type }} '0001-01-03'), {{ type }} '9999-12-29')
{%- endmacro %}
