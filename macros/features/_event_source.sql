{#
    The CTEs and the select that give an event source's features for each row of `cutoffs`. Times are
    microseconds in UTC. Events between the same two window edges are merged into a slice; running
    totals of the slices are then read at each edge.
#}
{% macro _event_source(source, relation) -%}
    {% set measures, all_time = atrisk._measures(source), 0 in source.windows | map(
        attribute="number"
    ) -%}
    {% set latest_inputs, distinct_inputs = atrisk._inputs_of(
        source, "last"
    ), atrisk._inputs_of(source, "count_distinct") -%}
    {% set running, sliding = {}, [] -%}
    {% for measure in measures -%}
        {% if measure.subtracts or measure.windows | rejectattr("interval") | list %}
            {% do running.update({measure.name: measure.name}) %}
        {% endif -%}
        {% if not measure.subtracts and measure.windows | selectattr("interval") | list %}
            {% do sliding.append(measure) %}
        {% endif -%}
    {% endfor -%}

    edges as ({{ atrisk._window_edges(source.windows) }}),

    events as ({{ atrisk._visible_events(source, relation) }}),

    slices as (
        select
            owner,
            happened_by,
            visible_by
            {%- for measure in measures %}, {{ measure.sql }} as {{ measure.name }}{% endfor %}
        from events
        group by 1, 2, 3
    ),

    running_totals as (
        select
            owner,
            visible_by
            {%- for measure in measures if measure.name in running %}
                ,
                {% if measure.rises %} {{ measure.name }}
                {% else %}
                    {{ measure.combine }} ({{ measure.name }}) over (
                        partition by owner order by visible_by
                    ) as {{ measure.name }}
                {% endif %}
            {%- endfor %}
        from slices
    ),

    owner_edges as (
        select owner, edges.* from cutoffs inner join edges on cutoffs.cutoff = edges.cutoff
    ),

    readings as (
        {{
            atrisk._as_of_join(
                "owner_edges",
                "running_totals",
                ["owner"],
                "edge",
                "visible_by",
                ["cutoff", "window_number", "span"],
                running,
            )
        }}
    ),

    {% if sliding %}
        filled_slices as (
            select *
            from slices
            where {{ sliding | map(attribute="name") | join(" is not null or ") }} is not null
        ),

        sliding_totals as ({{ atrisk._sliding_totals("filled_slices", sliding) }}),
    {% endif %}

    {% for input in distinct_inputs %}
        {{ input }}_slices as (
            select distinct owner, happened_by, visible_by, {{ input }}, 1 as n_values
            from events
            where {{ input }} is not null
        ),

        {{ input }}_totals as (
            {{
                atrisk._sliding_totals(
                    input ~ "_slices",
                    [{"name": "n_values", "combine": "sum"}],
                    all_time,
                    input,
                )
            }}
        ),
    {% endfor %}

    window_totals as (
        select
            readings.owner,
            readings.cutoff
            {%- for measure in measures %}
                {%- for window in measure.windows %}
                    ,
                    {% if not window.interval %}
                        {{ atrisk._in_window(0, "readings." ~ measure.name) }}
                    {% elif measure.subtracts %}
                        {{ atrisk._in_window(0, "readings." ~ measure.name) }} - coalesce(
                            {{ atrisk._in_window(window.number, "readings." ~ measure.name) }}, 0
                        )
                    {% else %}
                        {{ atrisk._in_window(window.number, "sliding_totals." ~ measure.name) }}
                    {% endif %} as {{ measure.name }}_{{ window.suffix }}
                {%- endfor %}
            {%- endfor %}
            {%- for input in distinct_inputs %}
                {%- for window in source.windows %}
                    ,
                    {{ atrisk._in_window(window.number, input ~ "_totals.n_values") }}
                    as {{ input }}_distinct_{{ window.suffix }}
                {%- endfor %}
            {%- endfor %}
        from
            readings
            {% for prefix in (["sliding"] if sliding else []) + distinct_inputs %}
                {{ atrisk._lookup_join() }} {{ prefix }}_totals
                on readings.owner = {{ prefix }}_totals.owner
                and readings.cutoff = {{ prefix }}_totals.cutoff
                and readings.span = {{ prefix }}_totals.span
            {% endfor %}
        group by 1, 2
    )

    select
        window_totals.owner,
        cutoff
        {%- for feature in source.features %}
            , {{ atrisk._feature_from_measures(feature) }} as {{ feature.name }}
        {% endfor %}
    from window_totals
    cross join study_zone
    {% if latest_inputs %}
            {{ atrisk._lookup_join() }} events
            on window_totals.owner = events.owner
            and last_place_all = place
        {# Drops unmatched events, in a form that does not let Postgres fall back to a left join. #}
        where (cutoff is null) is false
    {% endif %}
{%- endmacro %}

{% macro _in_window(number, value) -%}
    max(case when window_number = {{ number }} then {{ value }} end)
{%- endmacro %}

{# The distinct inputs that a source gives to one aggregate. #}
{% macro _inputs_of(source, aggregate) %}
    {{
        return(
            source.features
            | selectattr("aggregate", "eq", aggregate)
            | map(attribute="input")
            | unique
            | list
        )
    }}
{% endmacro %}
