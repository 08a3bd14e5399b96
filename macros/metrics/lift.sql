{% macro lift(
    spells,
    predictions,
    group_by=[],
    weights_by=[],
    top=[0.01, 0.05, 0.1, 0.2, 0.5],
    mature_only=none,
    censoring_weight=none
) %}
    {% set metric = atrisk._metric(
        "lift",
        kwargs,
        dict(
            spells=spells,
            predictions=predictions,
            group_by=group_by,
            weights_by=weights_by,
            top=top,
            mature_only=mature_only,
            censoring_weight=censoring_weight,
        ),
        [
            "model",
            "horizon",
            "top",
            "n",
            "threshold",
            "event_rate",
            "lift",
            "capture",
            "note",
        ],
        {"top": "horizons"},
    ) %}
    {% if metric %} {{ atrisk._laid_out(atrisk._lift_query(metric, top)) }} {% endif %}
{% endmacro %}

{% macro _lift_query(metric, top) %}
    {% if (top if atrisk._is_list(top) else [top]) | max > 1 %}
        {% do atrisk._refuse("lift", "`top` takes shares up to 1. For the top 10%, pass 0.1.") %}
    {% endif %}

    select {{ metric.output }}
    from
        (
            with
                {{ atrisk._scoring(metric) }},

                weighted as (
                    {{ atrisk._shared(atrisk._weighted_spells("scored", ["cell"], metric)) }}
                ),

                totals as (
                    select cell, {{ atrisk._weighted_totals(metric) }} from weighted group by cell
                ),

                levels as ({{ atrisk._risk_levels("weighted", ["cell"], metric) }}),

                shares as ({{ atrisk._numbers(top, "top") }}),

                gains as (
                    select
                        {{ atrisk._expect("small", "totals") }}
                        levels.cell,
                        level,
                        (events + controls) / total_weight as share,
                        1 - (events_so_far + controls_so_far) / total_weight as share_above,
                        events / total_weight as event_share,
                        (event_weight - events_so_far) / total_weight as event_share_above,
                        obstacle
                    from levels
                    left join totals on levels.cell = totals.cell

                ),

                -- Spells tied at the threshold count in part. The margins absorb rounding in the
                -- sums.
                cuts as (
                    select
                        cell,
                        top,
                        max(level) as threshold,
                        min(event_share_above + event_share * (top - share_above) / share) as caught
                    from gains
                    inner join
                        shares on top > share_above - 1e-10 and top <= share_above + share + 1e-10
                    where obstacle is null
                    group by cell, top
                )

            select
                {{ atrisk._qualified("cells", metric.cell_keys) }},
                shares.top,
                coalesce(n, 0) as n,
                threshold,
                caught / shares.top as event_rate,
                {{ atrisk._ratio("caught", "shares.top * totals.event_rate") }} as lift,
                {{ atrisk._ratio("caught", "totals.event_rate") }} as capture,
                {{
                    atrisk._note(
                        [
                            "coalesce(obstacle, case when n_event = 0 then 'There is no lift: nobody had the event by the horizon.' end)",
                            "left_out",
                        ]
                    )
                }}
                as note
            from cells
            cross join shares
            left join totals on cells.cell = totals.cell
            left join cuts on cells.cell = cuts.cell and shares.top = cuts.top
        ) as lift
        {{ atrisk._ordered(metric.groups, ["model", "horizon", "top"]) }}
{% endmacro %}
