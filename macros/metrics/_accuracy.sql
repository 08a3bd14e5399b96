{#
    CTEs for the Brier score and AUC of `scored`, for each of `keys`. `estimates` has them, and `terms` has what
    `_standard_errors` needs for brier, for auc, and for each of `more_terms` ({name: SQL}).
#}
{% macro _accuracy(scored, keys, metric, more_terms={}, clustered="clustered") -%}
    {% set by = keys | join(", ") -%}
    -- A known outcome also stands for those who were censored before it.
    weighted as ({{ atrisk._shared(atrisk._weighted_spells(scored, keys, metric)) }}),

    totals as (
        select
            {{ by }},
            {{ atrisk._weighted_totals(metric) }},
            {{ atrisk._weighted_mean(atrisk._squared_error("risk")) }} as brier,
            {{ atrisk._mean_risk() }} as mean_risk,
            max(weight / stands_for) as max_weight,
            sum(weight * weight / stands_for) as squared_weight
        from weighted
        group by {{ by }}
    ),

    -- The weight of events and of controls at each risk, and below it.
    levels as ({{ atrisk._shared(atrisk._risk_levels("weighted", keys, metric)) }}),

    {# Not `_shared`: Spark's optimizer fails when it prunes this one's columns. #}
    estimates as (
        select totals.*, {{ atrisk._ratio("concordant", "event_weight * control_weight") }} as auc
        from totals
        left join
            (
                select {{ by }}, sum(events * (controls_so_far - controls / 2)) as concordant
                from levels
                group by {{ by }}
            ) as ordered_pairs
            on {{ atrisk._equal("totals", "ordered_pairs", keys) }}
    ),

    {% set terms %}
        select
            {{ atrisk._expect("small", "estimates") }}
            {{ atrisk._qualified("weighted", keys) }},
            stratum,
subject_id, stands_for,
            duration,
            uncensored_before,
            is_censored,
            {{ clustered }} as clustered,
            weight / nullif(total_weight, 0) * ({{ atrisk._squared_error("risk") }} - brier) as brier_term,
            {% for name, sql in more_terms.items() %} {{ sql }} as {{ name }}_term, {% endfor %}
            {# A spell's placement is the weight of the other class that it is rightly ordered with. #}
            weight / nullif(event_weight * control_weight, 0) * case
                when is_censored = 1 then 0
                when is_event = 1 then controls_so_far - controls / 2 - auc * control_weight
                else (1 - auc) * event_weight - events_so_far + events / 2
            end as auc_term
        from weighted
        left join levels on {{ atrisk._equal("weighted", "levels", keys) }} and risk = level
        left join estimates on {{ atrisk._equal("weighted", "estimates", keys) }}
    {% endset %}
    -- How far each spell moves each score.
    terms as ({{ atrisk._shared(terms) }})
{%- endmacro %}

{# A column of `estimates`, or NULL if nothing can be estimated. #}
{% macro _if_estimable(value, obstacle="obstacle") -%}
    case when {{ obstacle }} is null then {{ value }} end
{%- endmacro %}

{# Rounding can leave an AUC just above 1. #}
{% macro _capped(auc) -%} case when {{ auc }} > 1 then 1 else {{ auc }} end {%- endmacro %}

{% macro _one_class_note(what, table="") -%}
    case
        when {{ table }}n_event = 0
        then 'There is no {{ what }}: nobody had the event by the horizon.'
        when {{ table }}control_weight = 0
        then 'There is no {{ what }}: everybody had the event by the horizon.'
    end
{%- endmacro %}
