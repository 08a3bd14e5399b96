{#
    The Brier score and AUC of `scored` for each of `keys`, with standard errors and a note.
    If `paired`, it also has reference_risk (NULL for the null model), and the errors are of the differences.
#}
{% macro _accuracy(scored, keys, metric, paired=false) -%}
    {% set by = keys | join(", ") -%}
    {% set sides = ["", "reference_"] if paired else [""] -%}
    {% set ranked = {"": "risk", "reference_": "coalesce(reference_risk, 0)"} -%}
    {% set predicted = {"": "risk", "reference_": "coalesce(reference_risk, event_rate)"} -%}
    with
        weighted as ({{ atrisk._shared(atrisk._weighted_spells(scored, keys, metric)) }}),

        totals as (
            select
                {{ by }},
                {{ atrisk._weighted_totals(metric) }},
                {% for side in sides %}
                    {{ atrisk._weighted_mean(atrisk._squared_error(side ~ "risk")) }}
                    as {{ side }}mean_error,
                {% endfor %}
                avg(risk) as mean_risk,
                max(weight) as max_weight,
                sum(weight * weight) as squared_weight
            from weighted
            group by {{ by }}
        ),

        {% for side in sides %}
            {{ side }}levels as (
                {{ atrisk._shared(atrisk._risk_levels("weighted", keys, ranked[side])) }}
            ),

            {{ side }}ordered_pairs as (
                select
                    {{ by }}, sum(events * (controls_so_far - controls / 2)) as {{ side }}concordant
                from {{ side }}levels
                group by {{ by }}
            ),
        {% endfor %}

        {# Not `_shared`: Spark's optimizer fails when it prunes this one's columns. #}
        estimates as (
            select
                totals.*
                {%- for side in sides %}
                    ,
                    coalesce(
                        {{ side }}mean_error, event_rate * (1 - event_rate)
                    ) as {{ side }}brier,
                    {{ atrisk._ratio(side ~ "concordant", "event_weight * control_weight") }}
                    as {{ side }}auc
                {%- endfor %}
            from totals
            {% for side in sides %}
                left join
                    {{ side }}ordered_pairs
                    on {{ atrisk._equal("totals", side ~ "ordered_pairs", keys) }}
            {% endfor %}
        ),

        {% set terms %}
            select
                {{ atrisk._expect("small", "estimates") }}
                {{ atrisk._qualified("weighted", keys) }},
                stratum,
                subject_id,
                duration,
                uncensored_before,
                is_censored,
                clustered,
                weight / nullif(total_weight, 0) * (
                    {% for side in sides %}
                        {{ "-" if side }} ({{ atrisk._squared_error(predicted[side]) }} - {{ side }}brier)
                    {% endfor %}
                ) as brier_term,
                {% if metric.get("against_expected") %}
                    weight / nullif(total_weight * mean_risk, 0) * (is_event - risk * event_rate / nullif(mean_risk, 0))
                    as ratio_term,
                {% endif %}
                {# A spell's placement is the weight of the other class that it is rightly ordered with. #}
                weight / nullif(event_weight * control_weight, 0) * (
                    {% for side in sides %}
                        {% set at = side ~ "levels." %}
                        {{ "-" if side }} case
                            when is_censored = 1 then 0
                            when is_event = 1
                            then {{ at }}controls_so_far - {{ at }}controls / 2 - {{ side }}auc * control_weight
                            else (1 - {{ side }}auc) * event_weight - {{ at }}events_so_far + {{ at }}events / 2
                        end
                    {% endfor %}
                ) as auc_term
            from weighted
            {% for side in sides %}
                left join
                    {{ side }}levels
                    on {{ atrisk._equal("weighted", side ~ "levels", keys) }}
                    and {{ ranked[side] }} = {{ side }}levels.level
            {% endfor %}
            left join estimates on {{ atrisk._equal("weighted", "estimates", keys) }}
        {% endset %}
        terms as ({{ atrisk._shared(terms) }}),

        errors as (
            {{
                atrisk._standard_errors(
                    "terms",
                    keys,
                    metric,
                    ["brier", "auc"] + (["ratio"] if metric.get("against_expected") else []),
                )
            }}
        )

    select
        {{ atrisk._qualified("estimates", keys) }},
        n,
        n_event,
        mean_risk,
        {% for side in sides %}
            case when obstacle is null then {{ side }}brier end as {{ side }}brier,
            case
                when obstacle is null and {{ side }}auc is not null then least({{ side }}auc, 1)
            end as {{ side }}auc,
        {% endfor %}
        case when obstacle is null then event_rate end as event_rate,
        case when obstacle is null then max_weight end as max_weight,
        case
            when obstacle is null then total_weight * total_weight / squared_weight
        end as effective_n,
        case when obstacle is null then brier_se end as brier_se,
        case when obstacle is null then auc_se end as auc_se,
        {{ "ratio_se," if metric.get("against_expected") }}
        coalesce(
            obstacle, {{ atrisk._note([atrisk._one_class_note("AUC"), "errors_note"]) }}
        ) as accuracy_note
    from estimates
    left join errors on {{ atrisk._equal("estimates", "errors", keys) }}
{%- endmacro %}

{% macro _one_class_note(what) -%}
    case
        when n_event = 0
        then 'There is no {{ what }}: nobody had the event by the horizon.'
        when control_weight = 0
        then 'There is no {{ what }}: everybody had the event by the horizon.'
    end
{%- endmacro %}
