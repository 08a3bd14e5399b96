{#
    Counts the pairs of an event and a spell at risk (n_compared), and those in which the event has the higher risk
    (n_concordant, where a tie is a half), without forming them. Going back in time, and by phase within a time,
    `moves` join the risk set of their pool (n_joining) or, in phase 1, ask about it (n_asking). There is a row for each
    pool, time and own_pool of the askers.

    An asker meets the joiners of a lower level, and two levels are ordered by the first bit in which they differ.
    So each bit takes one pass, in which an asker with a 1 counts the joiners with a 0 among the levels that agree
    in all higher bits. Levels count event times, which seldom grow with the spells as distinct risks do.
#}
{% macro _ordered_pairs(moves) -%}
    {% set step_keys = ["pool", "time", "phase", "own_pool"] -%}
    {% set in_time = "over (order by pool, time desc, phase, own_pool)" -%}
    {# A sort is quicker, and grows more slowly, when every column is a key. #}
    {% set carried = "step, n_joining, n_asking" -%}
    with
        steps as (
            select
                {{ step_keys | join(", ") }},
                cast(dense_rank() over (order by pool) as int) as pool_number,
                cast(row_number() {{ in_time }} as int) as step,
                cast(sum(n_joining) as bigint) as n_joined,
                case when phase = 1 and lag(phase) {{ in_time }} <> 1 then 1 else 0 end as n_rounds
            from {{ moves }}
            group by {{ step_keys | join(", ") }}
        ),

        -- A step's level is the number of rounds of asking so far.
        levels as (
            {{
                atrisk._shared(
                    atrisk._running_counts(
                        "steps", ["pool_number"], "step", ["n_joined", "n_rounds"]
                    )
                )
            }}
        ),

        stepped as (
            select pool_number, risk, {{ carried }}
            from {{ moves }}
            left join levels on {{ atrisk._equal(moves, "levels", step_keys) }}
        ),

        -- By rising risk. An asker's turn comes after all the ties that it meets.
        by_risk as (
            select
                {{ carried }},
                n_joining_so_far as n_tied,
                cast(
                    row_number() over ({{ atrisk._in_turn(["pool_number"], "risk, step") }}) as int
                ) as turn
            from
                (
                    {{
                        atrisk._running_counts(
                            "stepped", ["pool_number", "risk"], carried, ["n_joining"]
                        )
                    }}
                ) as ties
        ),

        {% set turns %}
            select by_risk.*, pool_number, cast(n_rounds_so_far as int) as level
            from by_risk
            left join levels on by_risk.step = levels.step
        {% endset %}
        turns as ({{ atrisk._shared(turns) }}),

        {% set tops = "(select pool_number, max(n_rounds_so_far) as top_level from levels group by pool_number) as tops" %}
        passes as (
            select
                pool_number,
                pass,
                power(2, pass + 1) as block_size,
                sum(floor(top_level / power(2, pass + 1)) + 1) over (
                    order by pool_number, pass rows unbounded preceding
                ) as last_block
            from ({{ atrisk._with_series(tops, 0, 30, "pass") }}) as candidates
            where power(2, pass) <= top_level
        ),

        {% set block, lanes = "floor(level / block_size)", atrisk._lanes("passes", "pass") %}
        {% for lane in lanes %}
            blocks_{{ loop.index }} as (
                select
                    {{ atrisk._expect("small", "lane") }}
                    cast(last_block - {{ block }} as int) as block,
                    turn,
                    {{ carried }}
                from turns
                inner join {{ lane }} as lane on turns.pool_number = lane.pool_number
                where (level / block_size - {{ block }} >= 0.5) = (n_joining = 0)
            ),
        {% endfor %}

        -- The passes count each tie in full, so half of it is taken back.
        answers as (
            select
                step,
                n_asking,
                - {{ atrisk._double("n_tied") }} / 2 as n_lower,
                n_asking as n_events
            from turns
            {% for lane in lanes %}
                union all
                select step, n_asking, n_joining_so_far, 0
                from
                    (
                        {{
                            atrisk._running_counts(
                                "blocks_" ~ loop.index,
                                ["block"],
                                "turn, " ~ carried,
                                ["n_joining"],
                            )
                        }}
                    ) as risk_sets
            {% endfor %}
        ),

        totals as (
            select step, sum(n_events) as n_events, sum(n_asking * n_lower) as n_concordant
            from answers
            where n_asking > 0
            group by step
        )

    select
        pool,
        own_pool,
        time,
        {{ atrisk._double("n_events") }} * n_joined_so_far as n_compared,
        n_concordant
    from totals
    left join levels on totals.step = levels.step
{%- endmacro %}
