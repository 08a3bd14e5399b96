{#
    A select of the events that some cutoff can see: owner, the inputs, when each `happened`, and
    that time and the one at which it became visible, coarsened (happened_by, visible_by). If `last`
    is wanted, `place` numbers an owner's events from the earliest.
#}
{% macro _visible_events(source, relation) -%}
    {% set late, latest_inputs = "known_given" in source.given, atrisk._inputs_of(
        source, "last"
    ) -%}
    {% set times = ["happened", "visible"] if late else ["happened"] -%}
    {% set inputs = (
        source.features
        | selectattr("input", "defined")
        | map(attribute="input")
        | unique
        | list
    ) -%}
    with
        dated as (
            {{
                atrisk._source_times(
                    "features_as_of",
                    source.name,
                    relation,
                    {"happened": "at", "known": "known_at"} if late else {"happened": "at"},
                )
            }}
        ),

        timed as (
            select
                *,
                {{ atrisk._micros("happened_latest") }} as happened,
                {% if late %}
                    {{
                        atrisk._micros(
                            "case when known_latest < happened_latest then happened_latest when happened_latest is not null then known_latest end"
                        )
                    }}
                {% else %} {{ atrisk._micros("happened_latest") }}
                {% endif %} as visible
            from dated {{ atrisk._compute_once() }}
        ),

        owners as (
            select
                owner,
                min(cutoff) - {{ atrisk._longest_span(source.windows) }} as before_windows,
                max(cutoff) as last_cutoff
            from cutoffs
            group by owner
        ),

        in_reach as (
            select
                timed.*,
                owner
                {%- for time in times %}
                    , greatest({{ time }}, before_windows) as {{ time }}_from
                {% endfor %}
            from timed
            inner join owners on source_id = owner
            where visible <= last_cutoff
        ),

        edge_calendar as ({{ atrisk._edge_calendar() }})

    select
        {{ atrisk._expect("small", times | join("_day, ") ~ "_day") }}
        {{ (["owner", "happened"] + inputs) | join(", ") }},
        {{ atrisk._next_edge("happened_from", "happened_day") }} as happened_by,
        {{ atrisk._next_edge(times[-1] ~ "_from", times[-1] ~ "_day") }} as visible_by
        {%- if latest_inputs %}
            {#- The values settle what nothing else does, so that the order of the rows never matters. #}
            {%- set order = (
                ["happened"]
                + (["tie_break"] if "tie_break" in source.given else [])
                + (["known_latest"] if late else [])
                + latest_inputs
            ) %},
            row_number() over (
                partition by owner order by {{ order | join(" nulls first, ") }} nulls first
            ) as place
        {%- endif %}
    from in_reach
    {% for time in times %}
        left join
            edge_calendar as {{ time }}_day
            on {{ atrisk._day_number(time ~ "_from") }} = {{ time }}_day.day_number
    {% endfor %}
{%- endmacro %}
