{#
    Counts the pairs of an event and a spell at risk, and those in which the event has the higher rank
    (a tie is a half), without forming them. Going back in time, `moves` join the risk set of their pool
    (n_joining) or ask about it (n_asking). `weights` names further columns to total the pairs by.
    Two ranks are ordered by the first digit in which they differ. So each digit place takes one pass,
    with a running count of each digit among the ranks that agree in all higher places.
#}
{% macro _ordered_pairs(moves, pools, weights) -%}
    {% set base = 4 -%}
    {% set digits = range(base) -%}
    with
        digit_places as (
            select pool, place, cast(round(power({{ base }}, place)) as bigint) as place_value
            from (select *, {{ atrisk._series(0, 20) }} as place from {{ pools }}) as candidates
            where place = 0 or power({{ base }}, place) <= top_rank
        ),

        rank_digits as (
            select
                {{ atrisk._expect("small", "digit_places") }}
                {{ moves }}.*,
                place,
                cast(
                    floor({{ atrisk._double("risk_rank") }} / (place_value * {{ base }})) as bigint
                ) as higher_digits,
                cast(floor({{ atrisk._double("risk_rank") }} / place_value) as bigint)
                % {{ base }} as digit
            from {{ moves }}
            left join digit_places on {{ moves }}.pool = digit_places.pool

        ),

        steps as (
            select
                pool,
                place,
                higher_digits,
                time,
                n_asking as is_asking
                {%- for digit in digits %}
                    {%- for column in ["n_joining", "n_asking"] + weights %}
                        ,
                        sum(
                            case
                                when digit = {{ digit }}
                                then {{ atrisk._double("coalesce(" ~ column ~ ", 0)") }}
                                else 0
                            end
                        ) as {{ column }}_{{ digit }}
                    {%- endfor %}
                {%- endfor %}
            from rank_digits
            group by pool, place, higher_digits, time, n_asking
        ),

        {# At one time, events meet the censored spells but neither each other nor the entrants. #}
        risk_sets as (
            select
                *
                {%- for digit in digits %}
                    ,
                    sum(n_joining_{{ digit }})
                    {{ atrisk._so_far(["pool", "place", "higher_digits"], "time desc, is_asking") }}
                    - n_joining_{{ digit }} as n_risk_{{ digit }}
                {%- endfor %}
            from steps
        )

    select
        pool,
        time
        {%- for asking in ["n_asking"] + weights %}
            {%- for outcome in ["concordant", "compared"] %}
                ,
                {% for digit in digits %}
                    {{ "+" if digit }} {{ asking }}_{{ digit }} * (
                        case
                            when place = 0
                            then n_risk_{{ digit }} {{ "/ 2" if outcome == "concordant" }}
                            else 0
                        end
                        {% for other in digits if other < digit or (other > digit and outcome == "compared") %}
                            + n_risk_{{ other }}
                        {% endfor %}
                    )
                {% endfor %} as {{ asking }}_{{ outcome }}
            {%- endfor %}
        {%- endfor %}
    from risk_sets
    where is_asking > 0
{%- endmacro %}
