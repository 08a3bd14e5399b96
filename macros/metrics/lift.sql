{% macro lift(
    spells,
    predictions,
    group_by=[],
    weights_by=[],
    top=[0.01, 0.05, 0.1, 0.2, 0.5],
    mature_only=none,
    censoring_weight=none,
    value=none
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
            value=value,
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
        {"top": "horizons", "value": "expression?"},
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
                    select
                        cell,
                        {{ atrisk._weighted_totals(metric) }} {{ ", sum(weight * worth) as total_worth, sum(weight * worth * is_event) as lost_worth" if metric.value }}
                    from weighted
                    group by cell
                ),

                levels as ({{ atrisk._risk_levels("weighted", ["cell"], metric) }}),

                {% if metric.value %}
                    -- The value at each risk, and the part of it that is lost.
                    worths as (
                        select
                            cell,
                            risk as level,
                            sum(weight * worth) as held,
                            sum(weight * worth * is_event) as lost
                        from weighted
                        where weight > 0
                        group by cell, risk
                    ),
                    worth_levels as (
                        {{ atrisk._running_totals("worths", ["cell"], "level", ["held", "lost"]) }}
                    ),
                {% endif %}
                shares as (select * from {{ atrisk._numbers(top, "top") }}),

                gains as (
                    select
                        {{ atrisk._expect("small", "totals") }}
                        levels.cell,
                        levels.level,
                        {% if metric.value %}
                            held,
                            total_worth - held_so_far as held_above,
                            lost,
                            lost_worth - lost_so_far as lost_above,
                        {% endif %}
                        (events + controls) / total_weight as share,
                        1 - (events_so_far + controls_so_far) / total_weight as share_above,
                        events / total_weight as event_share,
                        (event_weight - events_so_far) / total_weight as event_share_above,
                        obstacle
                    from levels
                    left join totals on levels.cell = totals.cell
                    {% if metric.value %}
                        left join
                            worth_levels
                            on {{ atrisk._equal("levels", "worth_levels", ["cell", "level"]) }}
                    {% endif %}

                ),

                -- Spells tied at the threshold count in part. The margins absorb rounding in the
                -- sums.
                cuts as (
                    select
                        cell,
                        top,
                        max(level) as threshold,
                        {% for name in ["held", "lost"] if metric.value %}
                            min(
                                {{ name }}_above + {{ name }} * (top - share_above) / share
                            ) as top_{{ name }},
                        {% endfor %}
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
                {% if metric.value %}
                    {{ atrisk._ratio("top_lost", "top_held") }} as event_rate,
                    {{ atrisk._ratio("top_lost", "shares.top * lost_worth") }} as lift,
                    {{ atrisk._ratio("top_lost", "lost_worth") }} as capture,
                {% else %}
                    caught / shares.top as event_rate,
                    {{ atrisk._ratio("caught", "shares.top * totals.event_rate") }} as lift,
                    {{ atrisk._ratio("caught", "totals.event_rate") }} as capture,
                {% endif %}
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
        ) as gains_at_top
        {{ atrisk._ordered(metric.groups, ["model", "horizon", "top"]) }}
{% endmacro %}
