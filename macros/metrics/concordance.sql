{% macro concordance(spells, predictions, group_by=[], weights_by=[], mature_only=none) %}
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
        {{ atrisk._laid_out(atrisk._concordance_query(metric, mature_only)) }}
    {% endif %}
{% endmacro %}

{% macro _concordance_query(metric, mature_only) %}
    {# Harrell's all-time index needs no follow-up, so by default the immature spells count there. #}
    {% set is_young = "followup < horizon" if mature_only is none else "false" %}
    select {{ metric.output }}
    from
        (
            with
                {{ atrisk._scoring(dict(metric, drops_immature=mature_only), late_entrants=true) }},

                {# Concordance is cause-specific, so a competing event censors. A pool is the spells that share a
                       censoring curve: those of a stratum. Late entrants and immature spells have no curve, and negative pools of their own. #}
                {% set pooled %}
                        select
                            cell,
                            case when {{ is_young }} then {{ -(2**62) }} - cell when entry > 0 then -cell else stratum end as pool,
                            horizon, entry, cast(stands_for as int) as stands_for,
                            whole_duration as duration,
                            case when ends_in_event then 'event' else 'dropout' end as exit_type,
                            ends_in_event,
                            risk
                        from scored
                {% endset %}
                pooled as ({{ atrisk._shared(pooled) }}),

                pools as (
                    select
                        cell,
                        pool,
                        cast(row_number() over (order by pool) as int) as pool_number,
                        horizon,
                        sum(stands_for) as n_spells,
                        case
                            when
                                pool > 0
                                and max(duration) < horizon
                                and max(case when exit_type = 'dropout' then duration end)
                                = max(duration)
                            then {{ atrisk._beyond_followup(metric) }}
                        end as obstacle
                    from pooled
                    group by cell, pool, horizon
                ),

                -- Each event is compared with each pool in turn.
                challenges as (
                    select
                        pools.pool,
                        pool_number,
                        pooled.pool as own_pool,
                        pools.horizon,
                        duration,
                        stands_for,
                        risk
                    from pooled
                    left join {{ atrisk._small("pools") }} on pooled.cell = pools.cell
                    where ends_in_event
                ),

                -- Rows that stand for no spell give each curve a value at the other pools' event
                -- times.
                curve_points as (
                    select
                        pool,
                        entry,
                        least(duration, horizon) as duration,
                        exit_type,
                        stands_for as n_points
                    from pooled
                    where pool > 0
                    union all
                    select pool, 0, duration, 'event', 0
                    from challenges
                    where least(pool, own_pool) > 0 and pool <> own_pool and duration <= horizon
                ),

                censoring as (
                    {{
                        atrisk._shared(
                            atrisk._censoring_curve("curve_points", ["pool"], "n_points")
                        )
                    }}
                ),

                -- At one time, events meet the censored spells but neither each other nor the
                -- entrants. Only the pairs that count by the horizon have a weight.
                moves as (
                    select
                        pool_number,
                        risk,
                        duration as time,
                        1 as phase,
                        0 as n_joining,
                        stands_for as n_asking,
                        case
                            when
                                least(challenges.pool, own_pool) >= {{ -(2**62) }}
                                and duration <= horizon
                            then
                                coalesce(
                                    {{
                                        atrisk._ratio(
                                            "1", "own.uncensored_before * other.uncensored_before"
                                        )
                                    }},
                                    0
                                )
                        end as weight
                    from challenges
                    left join censoring as own on own_pool = own.pool and duration = own.time
                    left join
                        censoring as other on challenges.pool = other.pool and duration = other.time
                    union all
                    select
                        pool_number,
                        risk,
                        duration,
                        case when ends_in_event then 2 else 0 end,
                        stands_for,
                        0,
                        null
                    from pooled
                    left join {{ atrisk._small("pools") }} on pooled.pool = pools.pool
                    union all
                    select pool_number, risk, entry, 0, - stands_for, 0, null
                    from pooled
                    left join {{ atrisk._small("pools") }} on pooled.pool = pools.pool
                    where entry > 0
                ),

                pairs as ({{ atrisk._ordered_pairs("moves") }}),

                indices as (
                    select
                        cell,
                        cast(sum(n_compared) as bigint) as n_pairs,
                        {{ atrisk._ratio("sum(n_concordant)", "sum(n_compared)") }} as harrell_c,
                        {{
                            atrisk._ratio(
                                "sum(case when weight is not null then n_concordant end)",
                                "sum(case when weight is not null then n_compared end)",
                            )
                        }} as harrell_c_to_horizon,
                        {{
                            atrisk._ratio(
                                "sum(weight * n_concordant)", "sum(weight * n_compared)"
                            )
                        }} as uno_c
                    from pairs
                    left join {{ atrisk._small("pools") }} on pairs.pool_number = pools.pool_number
                    group by cell
                ),

                totals as (
                    select
                        cell,
                        cast(
                            sum(
                                case when pool between {{ -(2**62) }} and -1 then n_spells end
                            ) as bigint
                        ) as n_late,
                        cast(
                            sum(case when pool < {{ -(2**62) }} then n_spells end) as bigint
                        ) as n_young,
                        max(obstacle) as obstacle
                    from pools
                    group by cell
                )

            select
                {{ atrisk._qualified("cells", metric.cell_keys) }},
                n_usable as n,
                coalesce(n_pairs, 0) as n_pairs,
                harrell_c,
                harrell_c_to_horizon,
                case when obstacle is null then uno_c end as uno_c,
                {{
                    atrisk._note(
                        [
                            "case when n_usable > 0 and harrell_c_to_horizon is null then 'No event by the horizon has another spell at risk to compare with.' end",
                            "'There is no uno_c. ' || obstacle",
                            atrisk._counted("Late entrants left out of uno_c", "n_late"),
                            atrisk._counted(
                                "Immature spells left out of all but harrell_c", "n_young"
                            ),
                            "left_out",
                        ]
                    )
                }}
                as note
            from cells
            left join totals on cells.cell = totals.cell
            left join indices on cells.cell = indices.cell
        ) as concordance
        {{ atrisk._ordered(metric.groups, ["model", "horizon"]) }}
{% endmacro %}
