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
    {% if metric %}
        select {{ metric.output }}
        from
            ({{ atrisk._evaluation(metric) }}) as evaluation
            {{ atrisk._ordered(metric.groups, ["model", "horizon"]) }}
    {% endif %}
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

{% macro _evaluation(metric) -%}
    with
        {{ atrisk._scoring(metric) }},

        accuracy as ({{ atrisk._accuracy("scored", ["cell"], metric) }})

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
        {{ "ratio_se," if metric.get("against_expected") }}
        {{ atrisk._note(["accuracy_note", "left_out"]) }} as note
    from cells
    left join accuracy on cells.cell = accuracy.cell
{%- endmacro %}
