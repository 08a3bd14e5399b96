{# Reads "90 days" as {count, unit, suffix, days, months}, or none. One of days and months is set, except for hours. #}
{% macro _interval(text) %}
    {% set found = atrisk._whole_match(
        "([1-9][0-9]{0,4}) *(hour|day|week|month|year)s?", text | trim | lower
    ) %}
    {% if not found %} {{ return(none) }} {% endif %}
    {% set count, unit = found.group(1) | int, found.group(2) %}
    {{
        return(
            {
                "count": count,
                "unit": unit,
                "suffix": count ~ ("mo" if unit == "month" else unit[0]),
                "days": count * {"day": 1, "week": 7}.get(unit, 0),
                "months": count * {"month": 1, "year": 12}.get(unit, 0),
            }
        )
    }}
{% endmacro %}

{# The average length of each unit, in days. #}
{% macro _unit_days() %}
    {{ return({"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}) }}
{% endmacro %}

{% macro _date(moment) -%} cast({{ moment }} as date) {%- endmacro %}

{% macro _add_days(day, days) -%}({{ day }} + cast({{ days }} as int)) {%- endmacro %}

{# A day past the month's end becomes its last day. Give a date to `_date` afterwards. #}
{% macro _add_months(moment, months) -%}
    {{ atrisk._shifted(moment, months, "month") }}
{%- endmacro %}

{# A date moved by a calendar interval. #}
{% macro _add_interval(day, interval, times=1) -%}
    {% if interval.months -%}
        {{ atrisk._date(atrisk._add_months(day, interval.months ~ " * " ~ times)) }}
    {%- else -%} {{ atrisk._add_days(day, interval.days ~ " * " ~ times) }}
    {%- endif %}
{%- endmacro %}

{# A number that rises by one on the first of each month. #}
{% macro _month_number(day) -%}
    cast(12 * {{ atrisk._part_of(day, "year") }} + {{ atrisk._part_of(day, "month") }} as int)
{%- endmacro %}

{# How many month boundaries lie between two dates. #}
{% macro _month_boundaries(first_date, last_date) -%}
    ({{ atrisk._month_number(last_date) }} - {{ atrisk._month_number(first_date) }})
{%- endmacro %}

{# The date to count months from, so that a month end gives month ends: a 31st precedes each shorter month. #}
{% macro _month_anchor(day) -%}
    case
        when
            {{ atrisk._part_of(day ~ " + 1", "day") }} = 1
            and {{ atrisk._part_of(day, "day") }} < 31
        then {{ atrisk._add_days(day, "-" ~ atrisk._part_of(day, "day")) }}
        else {{ day }}
    end
{%- endmacro %}

{# The last microsecond of the day on which `moment` falls. #}
{% macro _end_of_day(moment) -%}
    {{ atrisk._shifted(atrisk._next_midnight(moment), -1, "microsecond") }}
{%- endmacro %}

{% macro _next_midnight(moment) -%}
    {{ atrisk._timestamp(atrisk._add_days(atrisk._date(moment), 1)) }}
{%- endmacro %}

{# An argument of the kind "date", as SQL. #}
{% macro _date_argument(value) -%}
    {{ "cast('" ~ value ~ "' as date)" if atrisk._is_date(value) else "(" ~ value ~ ")" }}
{%- endmacro %}

{# A date some months on, where the last day of a month gives last days. #}
{% macro _months_later(day, months) -%}
    case
        when {{ atrisk._part_of(day ~ " + 1", "day") }} = 1
        then {{ atrisk._months_before(day, "0 - (" ~ months ~ ")") }}
        else {{ atrisk._date(atrisk._add_months(day, months)) }}
    end
{%- endmacro %}

{# The last day from which `_months_later` does not pass `day`. #}
{% macro _months_before(day, months) -%}
    ({{ atrisk._date(atrisk._add_months("(" ~ day ~ " + 1)", "0 - (" ~ months ~ ")")) }} - 1)
{%- endmacro %}

{# The same two for a calendar interval. #}
{% macro _later(day, interval) -%}
    {{
        (
            atrisk._months_later(day, interval.months)
            if interval.months
            else atrisk._add_days(day, interval.days)
        )
    }}
{%- endmacro %}

{% macro _earlier(day, interval) -%}
    {{
        (
            atrisk._months_before(day, interval.months)
            if interval.months
            else atrisk._add_days(day, -interval.days)
        )
    }}
{%- endmacro %}
