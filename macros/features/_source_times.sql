{# An instant in UTC, an interval earlier (or none): hours on the clock, and the rest on the calendar of `timezone`. #}
{% macro _moved_back(utc, interval) -%}
    {% if interval is none -%} {{ utc }}
    {%- elif interval.unit == "hour" -%} {{ atrisk._shifted(utc, -interval.count, "hour") }}
    {%- else -%}
        {% set back, unit = -(interval.months or interval.days), (
            "month" if interval.months else "day"
        ) -%}
        case
            when timezone = 'UTC'
            then {{ atrisk._shifted(utc, back, unit) }}
            else
                {{
                    atrisk._change_zone(
                        atrisk._shifted(
                            atrisk._change_zone(utc, "'UTC'", "timezone"), back, unit
                        ),
                        "timezone",
                        "'UTC'",
                    )
                }}
        end
    {%- endif %}
{%- endmacro %}

{#
    A select of a source's `relation` that adds NAME_latest for each time NAME_given: the latest
    instant, in UTC, that it can mean. `arguments` maps each NAME to the argument that gave it. `zone` is a relation with the timezone.
#}
{% macro _source_times(macro_name, source_name, relation, arguments, zone) -%}
    {% set zoned = "(select * from " ~ relation ~ " cross join " ~ zone ~ ") as zoned" -%}
    select
        *
        {%- for name, argument in arguments.items() %}
            {%- set message = (
                "atrisk."
                ~ macro_name
                ~ ": `"
                ~ source_name
                ~ "` has a value of `"
                ~ argument
                ~ "` that is not a time. Pass a date, a timestamp or ISO text, and filter out bad rows."
            ) %},
            case
                when
                    {{
                        atrisk._stop_if(
                            name
                            ~ "_utc is null and "
                            ~ name
                            ~ "_given is not null and "
                            ~ name
                            ~ "_form is not null",
                            message,
                        )
                    }} = 0
                then {{ atrisk._latest_utc(name, "timezone", "form") }}
            end as {{ name }}_latest
        {%- endfor %}
    from
        (
            {{ atrisk._read_times(zoned, arguments | list, "timezone") }}
        ) as times {{ atrisk._compute_once() }}
{%- endmacro %}

{# Microseconds in UTC as a time local to the study. #}
{% macro _local_time(micros) -%}
    {{ atrisk._to_local(atrisk._from_micros(micros), "timezone") }}
{%- endmacro %}
