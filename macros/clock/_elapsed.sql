{#
    A select of `relation` that adds NAME_elapsed for each NAME: the time in the row's `unit` from its origin to
    NAME_at. Hours come from NAME_micros. `starts` gives a NAME other columns than origin_at and anchor_at.
#}
{% macro _elapsed(relation, names, starts={}) -%}
    {% set spans, moments = [], [] -%}
    {% for name in names -%}
        {% set origin, anchor = starts.get(name, ("origin_at", "anchor_at")) -%}
        {% do spans.append((name, origin, anchor, name ~ "_at_day")) -%}
        {% do moments.extend([origin, anchor, name ~ "_at"]) -%}
    {% endfor -%}
    with
        calendar_days as (
            select
                *
                {%- for moment in moments | unique %}
                    , {{ atrisk._date(moment) }} as {{ moment }}_day
                {% endfor %}
            from {{ relation }} {{ atrisk._compute_once() }}
        ),

        month_numbers as (
            select
                {{ atrisk._new_stage() }} * {%- for moment in moments | unique %}
                    ,
                    case
                        when unit in ('month', 'year')
                        then {{ atrisk._month_number(moment ~ "_day") }}
                    end as {{ moment }}_month
                {%- endfor %}
            from calendar_days {{ atrisk._compute_once() }}
        ),

        -- The day of each time's month on which a whole number of months have passed.
        anniversaries as (
            select
                *
                {%- for name, origin, anchor, day in spans %}
                    ,
                    {{
                        atrisk._date(
                            atrisk._add_months(anchor, name ~ "_at_month - " ~ anchor ~ "_month")
                        )
                    }} as {{ name }}_anniversary
                {%- endfor %}
            from month_numbers {{ atrisk._compute_once() }}
        ),

        -- The days from there to the anniversary on the time's other side.
        month_lengths as (
            select
                {{ atrisk._new_stage() }} * {%- for name, origin, anchor, day in spans %}
                    {%- set months -%}
                        {{ name }}_at_month - {{ anchor }}_month + case when {{ name }}_anniversary > {{ day }} then -1 else 1 end
                    {%- endset %},
                    abs(
                        {{
                            atrisk._days_between(
                                name ~ "_anniversary",
                                atrisk._date(atrisk._add_months(anchor, months)),
                            )
                        }}
                    ) as {{ name }}_month_length
                {%- endfor %}
            from anniversaries {{ atrisk._compute_once() }}
        )

    {# One division of whole numbers, so that equal durations are equal doubles. #}
    select
        *
        {%- for name, origin, anchor, day in spans %}
            {%- set days -%}
                ({{ name }}_at_month - {{ origin }}_month) * {{ name }}_month_length + {{ atrisk._days_between(name ~ "_anniversary", day) }}
            {%- endset %},
            case
                when unit in ('day', 'week')
                then
                    {{ atrisk._double(atrisk._days_between(origin ~ "_day", day)) }}
                    / case when unit = 'day' then 1 else 7 end
                when unit = 'hour'
                then {{ atrisk._double(name ~ "_micros") }} / 3600000000
                else
                    {{ atrisk._double(days) }}
                    / ({{ name }}_month_length * case when unit = 'month' then 1 else 12 end)
            end as {{ name }}_elapsed
        {%- endfor %}
    from month_lengths {{ atrisk._compute_once() }}
{%- endmacro %}

{# Hours on a spell's clock, back as the whole microseconds that they came from. #}
{% macro _hours_in_micros(hours) -%} cast(round({{ hours }} * 3600000000) as bigint) {%- endmacro %}
