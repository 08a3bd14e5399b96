{% macro postgres___types() %}
    {{
        return(
            {
                "adapters": ["postgres"],
                "double": "double precision",
                "text": "text",
                "timestamp": "timestamp",
                "zoned": "timestamptz",
            }
        )
    }}
{% endmacro %}

{# Postgres cannot hash `is not distinct from`; arrays compare NULLs as equal, and hash. #}
{% macro postgres___same(left, right) %} array[{{ left }}] = array[{{ right }}] {% endmacro %}

{% macro postgres___matches(text, pattern) %} {{ text }} ~ {{ pattern }} {% endmacro %}

{# The whole epoch is exact only as a `numeric`, which is slower than reading a column twice. #}
{% macro postgres___micros(moment) %}
    {% if atrisk._whole_match("\\w+", moment) %}
        (
            (cast({{ moment }} as date) - date '1970-01-01') * 86400000000
            + cast(date_part('epoch', cast({{ moment }} as time)) * 1000000 as bigint)
        )
    {% else %} cast(extract(epoch from {{ moment }}) * 1000000 as bigint)
    {% endif %}
{% endmacro %}

{% macro postgres___from_micros(micros) %}
    (timestamp '1970-01-01' + {{ micros }} * interval '1 microsecond')
{% endmacro %}

{% macro postgres___time_type(value) %}
    case
        pg_typeof({{ value }})
        when cast('date' as regtype)
        then 'date'
        when cast('timestamp' as regtype)
        then 'naive'
        when cast('timestamptz' as regtype)
        then 'zoned'
    end
{% endmacro %}

{% macro postgres___naive(value) %}
    {{ atrisk._finite("cast(" ~ value ~ " as timestamp)", "timestamp") }}
{% endmacro %}

{% macro postgres___zoned_in_utc(value) %}
    timezone('UTC', {{ atrisk._finite("cast(" ~ value ~ " as timestamptz)", "timestamptz") }})
{% endmacro %}

{% macro postgres___series(first, last) %} generate_series({{ first }}, {{ last }}) {% endmacro %}

{% macro postgres___join_integers(value) %}
    string_agg(cast({{ value }} as text), ',' order by {{ value }})
{% endmacro %}

{# Plain SQL cannot raise, but a failed cast quotes its input. #}
{% macro postgres___stop_if(condition, message) %}
    coalesce(cast(case when {{ condition }} then {{ message }} end as int), 0)
{% endmacro %}

{# There is no `* except`, but leading columns can be renamed by position. #}
{% macro postgres___except(columns) %} {% endmacro %}

{% macro postgres___compute_once() %} offset 0 {% endmacro %}

{% macro postgres___longest_name() %} {{ return(63) }} {% endmacro %}

{# `extract` gives a `numeric`, which is several times as slow. #}
{% macro postgres___part_of(day, part) %} date_part('{{ part }}', {{ day }}) {% endmacro %}

{# Multiplying an interval goes through doubles, and is slower. #}
{% macro postgres___shifted(moment, count, unit) %}
    {% if count is number or unit not in ["month", "day"] %}
        {{ atrisk.default___shifted(moment, count, unit) }}
    {% else %}({{ moment }} + make_interval({{ unit }}s => cast({{ count }} as int)))
    {% endif %}
{% endmacro %}
