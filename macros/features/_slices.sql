{#
    A select of `measures` for the `events` between the same two edges of `windows`, which no window can tell
    apart. Each of their `times` moves up to the next edge, as TIME_by.
#}
{% macro _slices(events, windows, measures, times) -%}
    {% set once_per = measures[0].once_per -%}
    with
        edge_days as (
            select
                {{ atrisk._day_number("edge") }} as edge_day,
                min(edge) as first_edge,
                max(edge) as last_edge
            from
                (
                    select cutoff - case side when 0 then 0 when 1 then gap else span end as edge
                    from {{ windows }}
                    cross join {{ atrisk._each([0, 1, 2], "side") }}
                    where side < 2 or span < {{ 2**62 }}
                ) as edges
            group by 1
        ),

        -- The first and last edge of each day, and the next one. An empty day takes those of the
        -- next that has any.
        neighbours as (
            select
                *,
                coalesce(lag(edge_day) over (order by edge_day) + 1, edge_day) as first_day,
                lead(first_edge) over (order by edge_day) as next_edge
            from edge_days
        ),

        calendar as ({{ atrisk._with_series("neighbours", "first_day", "edge_day", "day_number") }})

    select
        {{ atrisk._expect("small", times | join("_day, ") ~ "_day") }}
        owner_key,
        {% for time in times %}
            case
                when {{ time }} <= coalesce({{ time }}_day.first_edge, earliest)
                then coalesce({{ time }}_day.first_edge, earliest)
                when {{ time }} > {{ time }}_day.last_edge
                then coalesce({{ time }}_day.next_edge, {{ time }})
                else {{ time }}
            end as {{ time }}_by,
        {% endfor %}
        {% if once_per %} {{ once_per }}, max({{ measures[0].name }}) as {{ measures[0].name }}
        {% else %}
            {% for measure in measures %}
                {{ measure.combine }} (
                    {{ measure.name }}
                ) as {{ measure.name }}{{ "," if not loop.last }}
            {% endfor %}
        {% endif %}
    from {{ events }}
    cross join (select min(first_edge) as earliest from edge_days) as beginning
    {% for time in times %}
        left join
            calendar as {{ time }}_day on {{ atrisk._day_number(time) }} = {{ time }}_day.day_number
    {% endfor %}
    group by owner_key, {{ times | join("_by, ") }}_by {{ ", " ~ once_per if once_per }}
{%- endmacro %}

{% macro _day_number(micros) -%}
    cast(floor({{ atrisk._double(micros) }} / 86400000000) as int)
{%- endmacro %}
