{# Everything that differs between engines. Each engine's file holds its versions. #}
{# "double", "text", "timestamp" (without a zone) or "zoned" #}
{% macro _type(name) %} {{ return(adapter.dispatch("_types", "atrisk")()[name]) }} {% endmacro %}

{# A string literal that stays text, whatever it holds. #}
{% macro _text(value) %}
    {{ return(adapter.dispatch("_text", "atrisk")(value | string) | trim) }}
{% endmacro %}

{# NULL-safe equality that a join can hash. #}
{% macro _same(left, right) %}
    {{ return(adapter.dispatch("_same", "atrisk")(left, right) | trim) }}
{% endmacro %}

{% macro _matches(text, pattern) %}
    {{ return(adapter.dispatch("_matches", "atrisk")(text, "'^" ~ pattern ~ "$'") | trim) }}
{% endmacro %}

{% macro _days_between(first_date, last_date) %}
    {{ return(adapter.dispatch("_days_between", "atrisk")(first_date, last_date) | trim) }}
{% endmacro %}

{# Microseconds from 1970 to a timestamp without a zone, and the way back. #}
{% macro _micros(moment) %}
    {{ return(adapter.dispatch("_micros", "atrisk")(moment) | trim) }}
{% endmacro %}

{% macro _from_micros(micros) %}
    {{
        return(
            adapter.dispatch("_from_micros", "atrisk")("cast(" ~ micros ~ " as bigint)") | trim
        )
    }}
{% endmacro %}

{# "date", "naive" or "zoned" for a value of a time type, else NULL. #}
{% macro _time_type(value) %}
    {{ return(adapter.dispatch("_time_type", "atrisk")(value) | trim) }}
{% endmacro %}

{# A date, a naive timestamp or their ISO text, as a timestamp without a zone. #}
{% macro _naive(value) %}
    {{ return(adapter.dispatch("_naive", "atrisk")(value) | trim) }}
{% endmacro %}

{# A zoned timestamp or its ISO text, as the time in UTC. #}
{% macro _zoned_in_utc(value) %}
    {{ return(adapter.dispatch("_zoned_in_utc", "atrisk")(value) | trim) }}
{% endmacro %}

{% macro _change_zone(moment, from_zone, to_zone) %}
    {{ return(adapter.dispatch("_change_zone", "atrisk")(moment, from_zone, to_zone) | trim) }}
{% endmacro %}

{# In a select list: one row for each integer from first to last, and none if last is smaller. #}
{% macro _series(first, last) %}
    {{ return(adapter.dispatch("_series", "atrisk")(first, last) | trim) }}
{% endmacro %}

{# An aggregate that gives "1,5,9", in ascending order; and in a select list, a row for each part. #}
{% macro _join_integers(value) %}
    {{ return(adapter.dispatch("_join_integers", "atrisk")(value) | trim) }}
{% endmacro %}

{% macro _split(text) %}
    {{ return(adapter.dispatch("_split", "atrisk")(text) | trim) }}
{% endmacro %}

{# An integer expression that stops the query with `message` on a row where `condition` holds. #}
{% macro _stop_if(condition, message) %}
    {{ return(adapter.dispatch("_stop_if", "atrisk")(condition, atrisk._text(message)) | trim) }}
{% endmacro %}

{# A select of `relation` that puts `prefix` on the names of its leading `columns`. #}
{% macro _renamed(relation, columns, prefix) %}
    {{ return(adapter.dispatch("_renamed", "atrisk")(relation, columns, prefix) | trim) }}
{% endmacro %}

{# Follows `*` to leave out `columns`, where the engine can. #}
{% macro _except(columns) %}
    {{ return(adapter.dispatch("_except", "atrisk")(columns | join(", ")) | trim) }}
{% endmacro %}

{# Ends a select whose expressions the planner should not copy into each place that uses them. #}
{% macro _compute_once() %}
    {{ return(adapter.dispatch("_compute_once", "atrisk")() | trim) }}
{% endmacro %}

{# Follows `name as` for a CTE that is cheaper to read again than to store. #}
{% macro _inlined() %} {{ return(adapter.dispatch("_inlined", "atrisk")() | trim) }} {% endmacro %}

{# The bytes of a column's name beyond which the engine cuts it, or none. #}
{% macro _longest_name() %}
    {{ return(adapter.dispatch("_longest_name", "atrisk")()) }}
{% endmacro %}

{# A select of `columns` from `relation`, in which `column` is `fallback` if the relation lacks it. #}
{% macro _with_optional(relation, column, fallback, columns) %}
    {{
        return(
            adapter.dispatch("_with_optional", "atrisk")(relation, column, fallback, columns)
            | trim
        )
    }}
{% endmacro %}
