{% macro evaluate(
    spells,
    predictions,
    group_by=[],
    weights_by=[],
    mature_only=none,
    censoring_weight=none
) %}
    {% set metric = atrisk._metric(
        "evaluate",
        kwargs,
        dict(
            spells=spells,
            predictions=predictions,
            group_by=group_by,
            weights_by=weights_by,
            mature_only=mature_only,
            censoring_weight=censoring_weight,
        ),
        ["model", "horizon"] + atrisk._evaluation_columns(),
    ) %}
    {% if metric %} {{ atrisk._laid_out(atrisk._evaluate_query(metric)) }} {% endif %}
{% endmacro %}

{% macro _evaluate_query(metric) %}
    select {{ metric.output }}
    from
        ({{ atrisk._evaluation(metric) }}) as evaluation
        {{ atrisk._ordered(metric.groups, ["model", "horizon"]) }}
{% endmacro %}

{% macro _evaluation_columns() %}
    {{
        return(
            [
                "n",
                "n_event",
                "event_rate",
                "mean_risk",
                "brier",
                "brier_se",
                "brier_lower",
                "brier_upper",
                "brier_null",
                "ipa",
                "auc",
                "auc_se",
                "auc_lower",
                "auc_upper",
                "max_weight",
                "effective_n",
                "note",
            ]
        )
    }}
{% endmacro %}

{# `more_terms` is as for `_accuracy`. Each gives NAME_se. #}
{% macro _evaluation(metric, more_terms={}) -%}
    with
        {{ atrisk._scoring(metric) }},

        {{ atrisk._accuracy("scored", ["cell"], metric, more_terms) }},

        errors as (
            {{
                atrisk._standard_errors(
                    "terms", ["cell"], metric, ["brier", "auc"] + more_terms | list
                )
            }}
        ),

        accuracy as (
            select
                estimates.cell,
                n,
                n_event,
                mean_risk,
                {% for name in ["brier", "brier_se", "auc_se", "event_rate", "max_weight"] %}
                    {{ atrisk._if_estimable(name) }} as {{ name }},
                {% endfor %}
                {{ atrisk._if_estimable(atrisk._capped("auc")) }} as auc,
                {{ atrisk._if_estimable("total_weight * total_weight / squared_weight") }}
                as effective_n,
                {% for name in more_terms %} {{ name }}_se, {% endfor %}
                coalesce(
                    obstacle, {{ atrisk._note([atrisk._one_class_note("AUC"), "errors_note"]) }}
                ) as accuracy_note
            from estimates
            left join errors on estimates.cell = errors.cell
        )

    select
        cells.*,
        coalesce(n, 0) as n,
        coalesce(n_event, 0) as n_event,
        event_rate,
        mean_risk,
        brier,
        brier_se,
        {{ atrisk._share_limits("brier", "brier_se", "brier_") }},
        event_rate * (1 - event_rate) as brier_null,
        1 - {{ atrisk._ratio("brier", "event_rate * (1 - event_rate)") }} as ipa,
        auc,
        auc_se,
        {{ atrisk._share_limits("auc", "auc_se", "auc_") }},
        max_weight,
        effective_n,
        {% for name in more_terms %} {{ name }}_se, {% endfor %}
        {{ atrisk._note(["accuracy_note", "left_out"]) }} as note
    from cells
    left join accuracy on cells.cell = accuracy.cell
{%- endmacro %}
