{% macro concordance(spells, predictions, group_by=[], weights_by=[], mature_only=false) %}
    {% set metric = atrisk._metric(
        "concordance",
        kwargs,
        dict(
            spells=spells,
            predictions=predictions,
            group_by=group_by,
            weights_by=weights_by,
            mature_only=mature_only,
        ),
        [
            "model",
            "horizon",
            "n",
            "n_pairs",
            "harrell_c",
            "harrell_c_to_horizon",
            "uno_c",
            "note",
        ],
    ) %}
    {% if metric %}
        {% set by = metric.cell | join(", ") %}
        {% set curve_keys = metric.cell + metric.strata.aliases %}
        {% set pool = curve_keys + ["late"] %}
        select {{ metric.output }}
        from
            (
                with
                    screened as (
                        {{
                            atrisk._shared(
                                atrisk._screened_predictions(metric, late_entrants=true)
                            )
                        }}
                    ),

                    cells as ({{ atrisk._cells("screened", metric) }}),

                    levels as (
                        select {{ by }}, risk as level, 1 as n_levels
                        from screened
                        where problem is null
                        group by {{ by }}, risk
                    ),

                    ranks as (
                        {{ atrisk._running_totals("levels", metric.cell, "level", ["n_levels"]) }}
                    ),

                    {# Concordance is cause-specific: a competing event censors. #}
                    {% set ranked %}
                        select
                            {{ atrisk._qualified("screened", curve_keys) }},
                            entry > 0 as late,
                            entry,
                            duration,
                            case when exit_type = 'event' then 'event' else 'dropout' end as exit_type,
                            n_levels_so_far - 1 as risk_rank
                        from screened
                        inner join ranks on {{ atrisk._matching("screened", "ranks", metric.cell) }} and risk = level
                        where problem is null
                    {% endset %}
                    ranked as ({{ atrisk._shared(ranked) }}),

                    {# A pool is the spells that share a censoring curve. Late entrants have none. #}
                    pools as (
                        select
                            {{ pool | join(", ") }},
                            count(*) as n_spells,
                            max(max(risk_rank)) over (partition by {{ by }}) as top_rank,
                            case
                                when
                                    not late
                                    and max(duration) < horizon
                                    and max(case when exit_type = 'dropout' then duration end)
                                    = max(duration)
                                then {{ atrisk._beyond_followup(metric) }}
                            end as obstacle
                        from ranked
                        group by {{ pool | join(", ") }}
                    ),

                    {# Each event is compared with each pool in turn. #}
                    challenges as (
                        select
                            {{ atrisk._qualified("pools", pool) }},
                            {% for stratum in metric.strata.aliases %}
                                ranked.{{ stratum }} as own_{{ stratum }},
                            {% endfor %}
                            not (ranked.late or pools.late)
                            and duration <= pools.horizon as for_uno,
                            {{
                                atrisk._matching(
                                    "ranked", "pools", metric.strata.aliases + ["late"]
                                )
                            }} as is_own,
                            duration,
                            risk_rank
                        from ranked
                        inner join pools on {{ atrisk._matching("ranked", "pools", metric.cell) }}
                        where exit_type = 'event'
                    ),

                    {# Rows that stand for no spell give each curve a value at the other pools' event times. #}
                    curve_points as (
                        select
                            {{ curve_keys | join(", ") }},
                            entry,
                            least(duration, horizon) as duration,
                            exit_type,
                            1 as n_points
                        from ranked
                        where not late
                        union all
                        select {{ curve_keys | join(", ") }}, 0, duration, 'event', 0
                        from challenges
                        where for_uno and not is_own
                    ),

                    censoring as (
                        {{ atrisk._censoring_curve("curve_points", curve_keys, "n_points") }}
                    ),

                    moves as (
                        select
                            {{ atrisk._qualified("challenges", pool) }},
                            risk_rank,
                            duration as time,
                            1 as n_asking,
                            case when is_own then 1 else 0 end as n_joining,
                            case
                                when for_uno
                                then
                                    {{
                                        atrisk._ratio(
                                            "1", "own.uncensored_before * other.uncensored_before"
                                        )
                                    }}
                            end as pair_weight
                        from challenges
                        left join
                            censoring as other
                            on {{ atrisk._matching("challenges", "other", curve_keys) }}
                            and duration = other.time
                        left join
                            censoring as own
                            on {{ atrisk._matching("challenges", "own", metric.cell) }}
                            {% for stratum in metric.strata.aliases %}
                                and {{ atrisk._same("own_" ~ stratum, "own." ~ stratum) }}
                            {% endfor %}
                            and duration = own.time
                        union all
                        select {{ pool | join(", ") }}, risk_rank, duration, 0, 1, null
                        from ranked
                        where exit_type <> 'event'
                        union all
                        select {{ pool | join(", ") }}, risk_rank, entry, 0, -1, null
                        from ranked
                        where late
                    ),

                    pairs as ({{ atrisk._ordered_pairs("moves", "pools", pool) }}),

                    indices as (
                        select
                            {{ by }},
                            cast(sum(n_compared) as bigint) as n_pairs,
                            {{ atrisk._ratio("sum(n_concordant)", "sum(n_compared)") }}
                            as harrell_c,
                            {{
                                atrisk._ratio(
                                    "sum(case when time <= horizon then n_concordant end)",
                                    "sum(case when time <= horizon then n_compared end)",
                                )
                            }} as harrell_c_to_horizon,
                            {{ atrisk._ratio("sum(weight_concordant)", "sum(weight_compared)") }}
                            as uno_c
                        from pairs
                        group by {{ by }}
                    ),

                    totals as (
                        select
                            {{ by }},
                            cast(sum(case when late then n_spells end) as bigint) as n_late,
                            max(obstacle) as obstacle
                        from pools
                        group by {{ by }}
                    )

                select
                    {{ atrisk._qualified("cells", metric.cell) }},
                    cast(n_usable as bigint) as n,
                    coalesce(n_pairs, 0) as n_pairs,
                    harrell_c,
                    harrell_c_to_horizon,
                    case when obstacle is null then uno_c end as uno_c,
                    {{
                        atrisk._sentences(
                            [
                                "case when n_usable > 0 and harrell_c_to_horizon is null then 'No event by the horizon has another spell at risk to compare with.' end",
                                "'There is no uno_c. ' || obstacle",
                                atrisk._counted("Late entrants left out of uno_c", "n_late"),
                                "left_out",
                            ]
                        )
                    }}
                    as note
                from cells
                left join totals on {{ atrisk._matching("cells", "totals", metric.cell) }}
                left join indices on {{ atrisk._matching("cells", "indices", metric.cell) }}
            ) as concordance
            {{ atrisk._ordered(metric.groups, ["model", "horizon"]) }}
    {% endif %}
{% endmacro %}
