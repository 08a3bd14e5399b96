{#
    `scored` with each spell's censoring weight, from a curve for each stratum of `keys`, and is_event.
    is_last marks the censorings that leave nobody to stand for them.
#}
{% macro _weighted_spells(scored, keys, metric) -%}
    {% set curve_keys = atrisk._curve_keys(keys) -%}
    select
        {{ scored }}.*,
        case when exit_type = 'event' then 1 else 0 end as is_event,
        case when {{ atrisk._is_known() }} then 0 else 1 end as is_censored,
        case when n_censored > 0 and n_censored = n_censoring_risk then 1 else 0 end as is_last,
        uncensored_before,
        case
            when {{ atrisk._is_known() }}
            then
                {{
                    (
                        "given_weight"
                        if metric.get("censoring_weight")
                        else "stands_for / uncensored_before"
                    )
                }}
            else 0
        end as weight
    from {{ scored }}
    left join
        ({{ atrisk._censoring_curve(scored, curve_keys) }}) as censoring
        on {{ atrisk._equal(scored, "censoring", curve_keys) }}
        and duration = censoring.time
{%- endmacro %}

{# The keys of one censoring curve. A stratum's number implies its cell. #}
{% macro _curve_keys(keys) %}
    {{ return(["stratum"] + keys | reject("eq", "cell") | list) }}
{% endmacro %}

{# Whether a value of `_outcome_by` says if the event came by the horizon. #}
{% macro _is_known(outcome="exit_type") -%}
    {{ outcome }} in ('event', 'competing', 'event_free')
{%- endmacro %}

{# Aggregates of `_weighted_spells` that every metric needs. `obstacle` says why nothing can be estimated. #}
{% macro _weighted_totals(metric) -%}
    cast(sum(stands_for) as bigint) as n,
    cast(sum(stands_for * is_event) as bigint) as n_event,
    sum(weight) as total_weight,
    sum(weight * is_event) as event_weight,
    sum(weight * (1 - is_event)) as control_weight,
    {{ atrisk._weighted_mean("is_event") }} as event_rate,
    max(case when repeats then 1 else 0 end) = 1 as clustered,
    case
        {% if metric.get("mature_only") %}
            when max(case when followup is null then is_censored end) = 1
            then
                'The study has no follow-up, so the mature spells are unknown. Leave mature_only off.'
        {% endif %}
        when max(is_last) = 1
        then {{ atrisk._beyond_followup(metric) }}
    end as obstacle
{%- endmacro %}

{% macro _beyond_followup(metric) -%}
    {% if metric.weights_by -%}
        'In a stratum of weights_by, nobody was observed as long as the horizon. Use wider strata or a shorter horizon.'
    {%- else -%} 'Nobody was observed as long as the horizon.'
    {%- endif %}
{%- endmacro %}

{% macro _mean_risk() -%} sum(stands_for * risk) / sum(stands_for) {%- endmacro %}

{% macro _weighted_mean(value) -%}
    {{ atrisk._ratio("sum(weight * " ~ value ~ ")", "sum(weight)") }}
{%- endmacro %}

{# Postgres raises where the square of a tiny risk underflows. #}
{% macro _squared_error(risk) -%}
    case
        when abs(is_event - {{ risk }}) < 1e-30
        then 0
        else (is_event - {{ risk }}) * (is_event - {{ risk }})
    end
{%- endmacro %}

{#
    The weight of the events and of the controls at each distinct `risk` (as level), and the running
    totals from the lowest risk up. Our own weights are at least 1, so they are whole multiples of 2^-52.
#}
{% macro _risk_levels(weighted, keys, metric) -%}
    with
        level_weights as (
            select
                {{ keys | join(", ") }},
                risk as level,
                sum(weight * is_event) as events,
                sum(weight * (1 - is_event)) as controls
            from {{ weighted }}
            where weight > 0
            group by {{ keys | join(", ") }}, risk
        )

    select *
    from
        (
            {{
                atrisk._running_totals(
                    "level_weights",
                    keys,
                    "level",
                    ["events", "controls"],
                    none if metric.get("censoring_weight") else 2**52,
                )
            }}
        ) as cumulated
{%- endmacro %}
