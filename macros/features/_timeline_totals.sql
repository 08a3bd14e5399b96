{#
    A select of `measures` in their windows, for each row of `cutoffs`. They must subtract or rise. All events and
    window edges go on one timeline, whose running totals are read at the edges.
#}
{% macro _timeline_totals(cutoffs, owners, events, measures) -%}
    {% set intervals, edges = [none], ["cutoff"] -%}
    {% for window in atrisk._windows_of(measures) if window.start and window.start not in intervals -%}
        {% do intervals.append(window.start) %} {% do edges.append(atrisk._edge(window.start)) %}
    {% endfor -%}
    {% set carried = measures | rejectattr("name", "eq", "happened_n") | list -%}
    {% set nothing = ", null" * carried | length -%}
    with
        -- Each event, each window edge from the cutoff (0) back, and a start for each owner (-2).
        timeline as (
            select
                {{ atrisk._new_stage() }}
                owner_key,
                happened as moment,
                cast(-1 as smallint) as edge,
                null as spell_key
                {%- for measure in carried %}
                    ,
                    {{ "null" if measure.name == "happened_newest" else measure.value }}
                    as {{ measure.name }}
                {% endfor %}
            from {{ events }}
            union all
            select
                owner_key,
                {{ atrisk._by_number(edges, "edge") }},
                cast(edge as smallint),
                spell_key {{ nothing }}
            from {{ cutoffs }}
            cross join {{ atrisk._numbering(edges, "edge") }}
            union all
            select owner_key, {{ -(2**62) }}, cast(-2 as smallint), null {{ nothing }}
            from {{ owners }}
        )

    {% for lane in atrisk._lanes("timeline", "owner_key") %}
            {{ "union all" if not loop.first }}
        select *
        from ({{ atrisk._read_at_edges(lane, measures, intervals) }}) as lane
    {% endfor %}
{%- endmacro %}

{# `intervals` lists how far back each numbered edge of `timeline` lies. #}
{% macro _read_at_edges(timeline, measures, intervals) -%}
    {% set carried = measures | rejectattr("name", "eq", "happened_n") | list -%}
    {% set by_time, by_edge = atrisk._in_turn(["owner_key"], "moment, edge"), atrisk._in_turn(
        ["spell_key"], "edge"
    ) -%}
    {% set by_row = atrisk._in_turn(["owner_key"], "n_rows") -%}
    {% set so_far = "over (" ~ by_time ~ " rows unbounded preceding)" -%}
    {% set totals = (
        ["happened_n"] + carried | selectattr("subtracts") | map(attribute="name") | list
    ) -%}
    {% set rising = carried | selectattr("rises") | map(attribute="name") | list -%}
    with
        -- Running totals, and the latest event.
        running as (
            select
                owner_key,
                moment,
                edge,
                spell_key,
                row_number() over ({{ by_time }}) as n_rows
                {%- for name in totals[1:] %}
                    , coalesce(sum({{ name }}) {{ so_far }}, 0) as {{ name }}
                {% endfor %}
                {%- for name in rising %}
                    ,
                    {% if name == "happened_newest" %}
                        {{ atrisk._latest("case when edge = -1 then moment end") }} {{ so_far }}
                    {% else %} {{ atrisk._greatest_so_far(name, "owner_key", so_far) }}
                    {% endif %} as {{ name }}
                {% endfor %}
            from {{ atrisk._sorted(timeline, ["owner_key"], "moment, edge") }}
        ),

        -- The rows so far, less the edges among them, are the events so far.
        readings as (
            select *, n_rows - row_number() over ({{ by_row }}) as happened_n
            from running
            where edge <> -1
        ),

        -- Totals since the start of the owner.
        own_readings as (
            select
                owner_key,
                spell_key,
                edge,
                moment as cutoff
                {%- for name in totals %}
                    ,
                    {{ name }}
                    - {{ atrisk._latest("case when edge = -2 then " ~ name ~ " end") }} over (
                        {{ by_row }} rows unbounded preceding
                    ) as {{ name }}
                {% endfor %}
                {%- for name in rising %}, {{ name }}{% endfor %}
            from readings
        ),

        -- A window is the difference between two edges of a spell.
        differences as (
            select
                owner_key,
                spell_key,
                edge,
                cutoff
                {%- for measure in measures %}
                    {%- for window in measure.windows %}
                        ,
                        {% if measure.rises %}
                            case when {{ measure.counted_by }} > 0 then {{ measure.name }} end
                        {% else %}
                            {% for interval in [window.end] + (
                                [window.start] if window.start else []
                            ) %}
                                {{ "-" if not loop.first }}
                                {% if interval %}
                                    lead({{ measure.name }}, {{ intervals.index(interval) }}) over (
                                        {{ by_edge }}
                                    )
                                {% else %} {{ measure.name }}
                                {% endif %}
                            {% endfor %}
                        {% endif %} as {{ measure.name }}_{{ window.suffix }}
                    {%- endfor %}
                {%- endfor %}
            from
                {{
                    atrisk._sorted(
                        "(select * from own_readings where edge >= 0)",
                        ["spell_key"],
                        "edge",
                    )
                }}
        )

    select *
    from differences
    where edge < 1
{%- endmacro %}
