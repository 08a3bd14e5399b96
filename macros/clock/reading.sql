{# Patterns for the ISO dates that exist, so that no engine is asked to cast February 30. #}
{% macro _date_patterns() %}
    {% set any_year = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31" %}
    {% set leap_year = "[1-9][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00" %}
    {{ return(["[1-9][0-9]{3}-(" ~ any_year ~ ")", "(" ~ leap_year ~ ")-02-29"]) }}
{% endmacro %}

{# "date", "naive", "zoned" or "unreadable"; NULL for missing text. Only ISO text is read. #}
{% macro _time_form(value) -%}
    {% set text = "trim(" ~ atrisk._as_text(value) ~ ")" -%}
    {% set minutes, seconds = "[ T]([01][0-9]|2[0-3]):[0-5][0-9]", ":[0-5][0-9]([.][0-9]{1,9})?" -%}
    {% set zone = "(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)" -%}
    coalesce(
        {{ atrisk._time_type(value) }},
        case
            when coalesce({{ text }}, '') = ''
            then null
            when
                {% for pattern in atrisk._date_patterns() %}
                    {{ "and" if not loop.first }} not {{ atrisk._matches(text, pattern ~ ".*") }}
                {% endfor %}
            then 'unreadable'
            when length({{ text }}) = 10
            then 'date'
            when {{ atrisk._matches(text, ".{10}" ~ minutes ~ "(" ~ seconds ~ ")?") }}
            then 'naive'
            when {{ atrisk._matches(text, ".{10}" ~ minutes ~ seconds ~ zone) }}
            then 'zoned'
            else 'unreadable'
        end
    )
{%- endmacro %}

{# `zone` is SQL in these two. Most studies are in UTC, and converting is slow. #}
{% macro _to_utc(local, zone) -%}
    case
        when {{ zone }} = 'UTC'
        then {{ local }}
        else {{ atrisk._change_zone(local, zone, "'UTC'") }}
    end
{%- endmacro %}

{% macro _to_local(utc, zone) -%}
    case
        when {{ zone }} = 'UTC' then {{ utc }} else {{ atrisk._change_zone(utc, "'UTC'", zone) }}
    end
{%- endmacro %}

{#
    A select of `relation` that reads each column NAME_given (a date, a timestamp or ISO text) into
    NAME_at (local to `zone`, which is SQL), NAME_utc and NAME_kind: its NAME_form, or NULL if it is missing.
    The form is constant in a column of times, so that engines drop the other branches. A date reads as its midnight.
    Those `of_any_type` may also be numbers or booleans, which are unreadable.
#}
{% macro _read_times(relation, names, zone, of_any_type=[]) -%}
    {% set forms, values = [], [] -%}
    {% for name in names -%}
        {% set given = name ~ "_given" -%}
        {% do forms.append(atrisk._time_form(given) ~ " as " ~ name ~ "_form") -%}
        {% set given = atrisk._castable_to_time(given) if name in of_any_type else given -%}
        {% set value -%}
            case
                when {{ name }}_given is null then null
                when {{ name }}_form in ('date', 'naive') then {{ atrisk._naive(given) }}
                when {{ name }}_form = 'zoned' then {{ atrisk._zoned_in_utc(given) }}
            end as {{ name }}_read
        {%- endset -%}
        {% do values.append(value) -%}
    {% endfor -%}
    select
        *
        {%- for name in names %}
            {%- set read = name ~ "_read" %},
            case
                when {{ name }}_form = 'zoned'
                then {{ atrisk._to_local(read, zone) }}
                else {{ read }}
            end as {{ name }}_at,
            case
                when {{ name }}_form = 'zoned' then {{ read }} else {{ atrisk._to_utc(read, zone) }}
            end as {{ name }}_utc,
            case when {{ name }}_given is not null then {{ name }}_form end as {{ name }}_kind
        {%- endfor %}
    from
        (
            select *, {{ values | join(", ") }}
            from
                (
                    select *, {{ forms | join(", ") }}
                    from {{ relation }} {{ atrisk._compute_once() }}
                ) as forms {{ atrisk._compute_once() }}
        ) as read_values {{ atrisk._compute_once() }}
{%- endmacro %}

{# Whether a time from `_read_times` was given but could not be read. #}
{% macro _unreadable(name) -%}
    ({{ name }}_kind is not null and {{ name }}_at is null)
{%- endmacro %}

{# The latest instant, in UTC, that a time from `_read_times` can mean: for a date, the end of its day. #}
{% macro _latest_utc(name, zone, kind="kind") -%}
    case
        when {{ name }}_{{ kind }} = 'date'
        then {{ atrisk._to_utc(atrisk._end_of_day(name ~ "_at"), zone) }}
        else {{ name }}_utc
    end
{%- endmacro %}

{# A select list that gives each date NAME_on the columns that `_read_times` would. It starts with a comma. #}
{% macro _days_as_times(names, zone) -%}
    {% for name in names %}
        {% set midnight = atrisk._timestamp(name ~ "_on") %},
        case when {{ name }}_on is not null then 'date' end as {{ name }}_kind,
        {{ midnight }} as {{ name }}_at,
        {{ atrisk._to_utc(midnight, zone) }} as {{ name }}_utc
    {%- endfor %}
{%- endmacro %}
