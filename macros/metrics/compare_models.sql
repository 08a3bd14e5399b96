{% macro compare_models(
    spells,
    predictions,
    group_by=[],
    weights_by=[],
    reference=none,
    mature_only=false,
    censoring_weight=none
) %}
    {% set columns = ["model", "reference", "horizon", "n"] %}
    {% for score in ["brier", "auc"] %}
        {% do columns.extend([score, "reference_" ~ score]) %}
        {% for suffix in ["", "_se", "_lower", "_upper"] %}
            {% do columns.append(score ~ "_difference" ~ suffix) %}
        {% endfor %}
    {% endfor %}
    {% set metric = atrisk._metric(
        "compare_models",
        kwargs,
        dict(
            spells=spells,
            predictions=predictions,
            group_by=group_by,
            weights_by=weights_by,
            reference=reference,
            mature_only=mature_only,
            censoring_weight=censoring_weight,
        ),
        columns + ["note"],
        {"reference": "text?"},
    ) %}
    {% if metric %}
        {# Until the last step, the null model is the rival NULL, which no model's name can be. #}
        {% set keys = metric.cell + ["rival"] %}
        {% set place = metric.groups.aliases + ["horizon"] %}
        select {{ metric.output }}
        from
            (
                with
                    screened as ({{ atrisk._shared(atrisk._screened_predictions(metric)) }}),

                    cells as ({{ atrisk._cells("screened", metric) }}),

                    scored as ({{ atrisk._scored_spells("screened", metric) }}),

                    paired as (
                        select scored.*, rivals.model as rival, rivals.risk as reference_risk
                        from scored
                        inner join
                            scored as rivals
                            on scored.spell_id = rivals.spell_id
                            and scored.horizon = rivals.horizon
                            and scored.model <> rivals.model
                        {% if reference %}
                            where rivals.model = {{ atrisk._text(reference) }}
                        {% endif %}
                        union all
                        select *, null, null
                        from scored
                    ),

                    accuracy as ({{ atrisk._accuracy("paired", keys, metric, paired=true) }}),

                    comparisons as (
                        {% if reference %}
                            select *, {{ atrisk._text(reference) }} as rival
                            from cells
                            where model <> {{ atrisk._text(reference) }}
                        {% else %}
                            select cells.*, rivals.model as rival
                            from cells
                            inner join
                                cells as rivals
                                on {{ atrisk._matching("cells", "rivals", place) }}
                                and cells.model <> rivals.model
                        {% endif %}
                        union all
                        select *, null
                        from cells
                    )

                    {% set unpaired = atrisk._counted(
                        "Spells left out because the reference has no usable risk for them",
                        "n_usable - coalesce(n, 0)",
                    ) %}
                select
                    {{ atrisk._qualified("comparisons", metric.cell) }},
                    coalesce(comparisons.rival, 'null model') as reference,
                    coalesce(n, 0) as n,
                    {% for score in ["brier", "auc"] %}
                        {% set difference = score ~ " - reference_" ~ score %}
                        {{ score }},
                        reference_{{ score }},
                        {{ difference }} as {{ score }}_difference,
                        {{ score }}_se as {{ score }}_difference_se,
                        {{ difference }}
                        - {{ atrisk._z() }} * {{ score }}_se as {{ score }}_difference_lower,
                        {{ difference }}
                        + {{ atrisk._z() }} * {{ score }}_se as {{ score }}_difference_upper,
                    {% endfor %}
                    {{ atrisk._sentences(["accuracy_note", "left_out", unpaired]) }} as note
                from comparisons
                left join accuracy on {{ atrisk._matching("comparisons", "accuracy", keys) }}
            ) as compare_models
            {{ atrisk._ordered(metric.groups, ["model", "reference", "horizon"]) }}
    {% endif %}
{% endmacro %}
