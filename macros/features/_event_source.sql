{#
    The CTEs and the select that give an event source's features for each row of `cutoffs`. Times are
    microseconds in UTC. Where rows may arrive out of order, no measure subtracts or rises.
#}
{% macro _event_source(source, relation, cutoffs, owners, zone) -%}
    {% set late = "known_given" in source.given -%}
    {% set measures, on_timeline, trees = atrisk._measures(source.features), [], {} -%}
    {% for measure in measures -%}
        {% if not late and (measure.subtracts or measure.rises) %}
            {% do on_timeline.append(measure) %}
        {% else %}
            {% set tree = (measure.once_per or "sliding") ~ "_totals" %}
            {% do trees.update({tree: trees.get(tree, []) + [measure]}) %}
        {% endif -%}
    {% endfor -%}
    {% set placed = measures | selectattr("name", "eq", "last_place") | list -%}
    {% set base = "timeline_totals" if on_timeline else cutoffs -%}

    -- The events that some cutoff can see.
    events as {{ atrisk._filtered_early() if on_timeline and not placed }} (
        {{ atrisk._visible_events(source, relation, owners, zone, late) }}
    )

    {% if on_timeline %}
        , timeline_totals as ({{ atrisk._timeline_totals(cutoffs, owners, "events", on_timeline) }})
    {% endif %}

    {% for name, tree in trees.items() %}
        ,
        -- What running totals cannot give, such as a maximum or an extreme part of a sum.
        {{ name }} as (
            {{ atrisk._analysed_apart(atrisk._sliding_totals(cutoffs, "events", tree, late)) }}
        )
    {% endfor %}

    select
        spell_key
        {%- for feature in source.features %}, {{ feature.sql }} as {{ feature.name }}{% endfor %}
    from
        (select owner_key as own_key, * from {{ base }}) as totals
        {% for name in trees %}
            {{ atrisk._lookup_join() }} {{ name }} using (owner_key, cutoff)
        {% endfor %}
        {% if placed %}
            {{ atrisk._lookup_join() }} events
            on own_key = events.owner_key
            and last_place_all = place
        {% endif %}
    {% if on_timeline %} cross join {{ zone }} {% endif %}
    where {{ atrisk._is_present("spell_key") }}
{%- endmacro %}

{# A select of owner_key, the inputs, and when each event happened and, if rows come `late`, became visible.
   `place` numbers an owner's events, if the latest is wanted. #}
{% macro _visible_events(source, relation, owners, zone, late) -%}
    {% set times = ["happened", "visible"] if late else ["happened"] -%}
    {% set latest = (
        source.features
        | selectattr("aggregate", "in", ["last", "days_until"])
        | map(attribute="input")
        | unique
        | list
    ) -%}
    with
        dated as (
            {{ atrisk._source_times("features_as_of", source.name, relation, source.times, zone) }}
        ),

        timed as (
            select
                {{ atrisk._new_stage() }} *,
                {{ atrisk._micros("happened_latest") }} as happened
                {%- if late %}
                    ,
                    {{
                        atrisk._micros(
                            "case when known_latest < happened_latest then happened_latest when happened_latest is not null then known_latest end"
                        )
                    }}
                    as visible
                {% endif %}
            from dated {{ atrisk._compute_once() }}
        )

    select
        {{ (["owner_key"] + times + source.inputs) | join(", ") }}
        {%- if latest %}
            {#- The values settle what nothing else does, so that the order of the rows never matters. #}
            {%- set order = (
                ["happened"]
                + (["tie_break"] if "tie_break" in source.given else [])
                + (["known_latest"] if late else [])
                + latest
            ) %},
            row_number() over (
                partition by owner_key order by {{ order | join(" nulls first, ") }} nulls first
            ) as place
        {%- endif %}
    from timed
    inner join {{ owners }} on source_id = owner
    where {{ times[-1] }} <= last_cutoff
{%- endmacro %}
