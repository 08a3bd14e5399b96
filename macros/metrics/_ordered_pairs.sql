{#
    Counts the pairs of an event and a spell at risk (n_compared), and those in which the event has the higher risk
    (n_concordant, where a tie is a half), without forming them. Going back in time, and by phase within a time,
    `moves` join the risk set of their pool_number (n_joining) or, in phase 1, ask about it (n_asking).
    Each row returned is a part of the counts, with the pool_number and the weight of its asker.

    An asker meets the joiners of a lower level, and two levels are ordered by the first bit in which they differ.
    So each bit takes one pass, in which an asker with a 1 counts the joiners with a 0 among the levels that agree
    in all higher bits. Levels count event times, which seldom grow with the spells as distinct risks do.
#}
{% macro _ordered_pairs(moves) -%}
    {% set carried = "pool_number, n_joining, n_asking, weight" -%}
    {% set pool, in_time, n_turns = ["pool_number"], "time desc, phase", 2**32 -%}
    with
        rounds as (
            select
                *,
                case
                    when
                        phase = 1
                        and lag(phase, 1, 0) over ({{ atrisk._in_turn(pool, in_time) }}) <> 1
                    then 1
                    else 0
                end as n_rounds
            from {{ atrisk._sorted(moves, pool, in_time) }}
        ),

        -- A move's level is the number of rounds of asking so far. The asker that begins one
        -- comes first.
        levels as (
            select
                {{ carried }},
                risk,
                cast(n_rounds_so_far as int) as level,
                n_joining_so_far as n_joined
            from
                (
                    {{
                        atrisk._running_counts(
                            "rounds", pool, in_time ~ ", n_rounds desc", ["n_joining", "n_rounds"]
                        )
                    }}
                ) as counted
        ),

        -- By rising risk. An asker's turn comes after all the ties that it meets.
        {% set ties, step = pool + ["risk"], "2 * level - sign(n_asking)" %}
        {% set turns %}
            select
                {{ carried }}, level, n_joined, n_joining_so_far as n_tied,
                row_number() over ({{ atrisk._in_turn(pool, "risk, " ~ step) }}) as turn
            from ({{ atrisk._running_counts(atrisk._sorted("levels", ties, step), ties, step, ["n_joining"]) }}) as ties
        {% endset %}
        turns as ({{ atrisk._shared(turns) }}),

        {% set tops = "(select pool_number, max(level) as top_level from turns group by pool_number) as tops" %}
        passes as (
            select
                pool_number as own_number,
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
            {# One key sorts twice as fast as two. #}
            blocks_{{ loop.index }} as (
                select
                    {{ atrisk._expect("small", "lane") }}
                    cast(last_block - {{ block }} as bigint) * {{ n_turns }} + turn as place,
                    {{ carried }}
                from turns
                inner join {{ lane }} as lane on pool_number = own_number
                where (level / block_size - {{ block }} >= 0.5) = (n_joining = 0)
            ),
        {% endfor %}

        -- The passes count each tie in full, so half of it is taken back.
        answers as (
            select {{ carried }}, n_joined, - {{ atrisk._double("n_tied") }} / 2 as n_lower
            from turns
            {% for lane in lanes %}
                union all
                select {{ carried }}, 0, n_joining_so_far
                from
                    (
                        {{
                            atrisk._running_counts(
                                atrisk._sorted("blocks_" ~ loop.index, [], "place"),
                                ["cast(floor(place / " ~ n_turns ~ ") as bigint)"],
                                "place",
                                ["n_joining"],
                            )
                        }}
                    ) as risk_sets
            {% endfor %}
        )

    select
        pool_number,
        weight,
        {{ atrisk._double("n_asking") }} * n_joined as n_compared,
        n_asking * n_lower as n_concordant
    from answers
    where n_asking > 0
{%- endmacro %}
