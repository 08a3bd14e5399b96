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

{% macro default___inlined() %} not materialized {% endmacro %}

{% macro default___longest_name() %} {{ return(none) }} {% endmacro %}

{# For engines that have infinite times: they become the first and the last time that all can hold. NULL becomes the first. #}
{% macro _finite(moment, type) -%}
    least(greatest({{ moment }}, {{ type }} '0001-01-03'), {{ type }} '9999-12-29')
{%- endmacro %}

{% macro default___last_part(text) %} split_part({{ text }}, ',', -1) {% endmacro %}

{% macro default___any(condition) %} bool_or({{ condition }}) {% endmacro %}

{% macro default___partition_by(keys) %} partition by {{ keys | join(", ") }} {% endmacro %}

{% macro default___shifted(moment, count, unit) %}
    {% if count is number %}
        ({{ moment }} {{ "-" if count < 0 else "+" }} interval '{{ count | abs }} {{ unit }}')
    {% else %} ({{ moment }} + cast({{ count }} as int) * interval '1 {{ unit }}')
    {% endif %}
{% endmacro %}

{% macro default___first_day(moment, unit) %}
    cast(date_trunc('{{ unit }}', {{ moment }}) as date)
{% endmacro %}

{% macro default___append_strategy() %} {{ return("append") }} {% endmacro %}

{% macro default___iso_date(day) %} {{ atrisk._as_text(day) }} {% endmacro %}

{% macro default___part_of(day, part) %} extract({{ part }} from {{ day }}) {% endmacro %}
