{# A number, a boolean, or the text of either, as a double. NULL for anything else. #}
{% macro _as_number(value) %}
    {{ return(adapter.dispatch("_as_number", "atrisk")(value) | trim) }}
{% endmacro %}

{# The length keeps it within a double. Counted repeats in the pattern would take Postgres 20 times as long. #}
{% macro default___as_number(value) %}
    {% set text = "lower(trim(" ~ atrisk._as_text(value) ~ "))" %}
    case
        when {{ text }} = 'true'
        then 1
        when {{ text }} = 'false'
        then 0
        when
            length({{ text }}) < 205
            and {{ atrisk._matches(text, "[+-]?([0-9]+[.]?|[0-9]*[.][0-9]+)(e[+-]?[0-9][0-9]?)?") }}
        then {{ atrisk._double(text) }}
    end
{% endmacro %}

{% macro duckdb___as_number(value) %}
    coalesce(
        try_cast({{ value }} as double),
        case lower(trim({{ atrisk._as_text(value) }})) when 'true' then 1 when 'false' then 0 end
    )
{% endmacro %}

{# A double's text has too few digits. #}
{% macro snowflake___as_number(value) %}
    coalesce(as_double(to_variant({{ value }})), {{ atrisk.default___as_number(value) }})
{% endmacro %}

{# A value of any type, in a form that the engine lets a query cast to a time. #}
{% macro _castable_to_time(value) %}
    {{ return(adapter.dispatch("_castable_to_time", "atrisk")(value) | trim) }}
{% endmacro %}

{% macro default___castable_to_time(value) %} {{ atrisk._as_text(value) }} {% endmacro %}

{% macro duckdb___castable_to_time(value) %} {{ value }} {% endmacro %}

{# The sum of whole numbers, as a bigint. With `over`, it is a window's. #}
{% macro _sum_of_counts(count, over="") %}
    {{ return(adapter.dispatch("_sum_of_counts", "atrisk")(count, over) | trim) }}
{% endmacro %}

{% macro default___sum_of_counts(count, over) %}
    cast(sum({{ count }}) {{ over }} as bigint)
{% endmacro %}

{# Postgres adds bigints as `numeric`, which is slow. Doubles are exact up to 9e15. #}
{% macro postgres___sum_of_counts(count, over) %}
    {{ atrisk.default___sum_of_counts(atrisk._double(count), over) }}
{% endmacro %}
