{#
    A select with, for each distinct cutoff, the `edge` at which each window starts and its `span`
    from there to the cutoff. Window 0 is all time: its edge is the cutoff and its span has no end.
#}
{% macro _window_edges(windows) -%}
    with
        instants as (select distinct cutoff from cutoffs),

        starts as (
            select cutoff, 0 as window_number, cutoff as edge
            from instants
            {% for window in windows if window.interval %}
                union all
                select
                    cutoff,
                    {{ window.number }},
                    {{
                        atrisk._micros(
                            atrisk._moved_back(atrisk._from_micros("cutoff"), window.interval)
                        )
                    }}
                from instants
                cross join study_zone
            {% endfor %}
        )

    select *, case when window_number = 0 then {{ 2**62 }} else cutoff - edge end as span
    from starts
{%- endmacro %}

{# A select with each day's first and last edge, and the next one. An empty day takes those of the next that has any. #}
{% macro _edge_calendar() -%}
    with
        edge_days as (
            select
                {{ atrisk._day_number("edge") }} as edge_day,
                min(edge) as first_edge,
                max(edge) as last_edge
            from edges
            group by 1
        ),

        neighbours as (
            select
                *,
                coalesce(lag(edge_day) over (order by edge_day) + 1, edge_day) as first_day,
                lead(first_edge) over (order by edge_day) as next_edge
            from edge_days
        )

    select
        first_edge,
        last_edge,
        next_edge,
        {{ atrisk._series("first_day", "edge_day") }} as day_number
    from neighbours
{%- endmacro %}

{% macro _day_number(micros) -%}
    cast(floor({{ atrisk._double(micros) }} / 86400000000) as int)
{%- endmacro %}

{# A time moved up to the next edge, where `calendar` knows which that is. No window can tell the two apart. #}
{% macro _next_edge(micros, calendar) -%}
    case
        when {{ micros }} <= {{ calendar }}.first_edge
        then {{ calendar }}.first_edge
        when {{ micros }} > {{ calendar }}.last_edge
        then {{ calendar }}.next_edge
        else {{ micros }}
    end
{%- endmacro %}

{# Microseconds that no window's span exceeds, whatever the month or the change of clocks. #}
{% macro _longest_span(windows) %}
    {% set hours = [0] %}
    {% for window in windows if window.interval %}
        {% set interval = window.interval %}
        {% do hours.append(
            interval.count
            if interval.unit == "hour"
            else 24 * (interval.days + 31 * interval.months + 2)
        ) %}
    {% endfor %}
    {{ return(hours | max * 3600000000) }}
{% endmacro %}
