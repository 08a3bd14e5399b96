{% macro compare_models(
    spells,
    predictions,
    group_by=[],
    weights_by=[],
    reference=none,
    mature_only=none,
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
        {% set keys = ["cell", "rival"] %}
        select {{ metric.output }}
        from
            (
                with
                    {{ atrisk._scoring(metric) }},

                    {# A rival is another model's cell: 0 for the null model, and -1 for a reference that has none. #}
                    comparisons as (
                        select
                            cells.*,
                            coalesce(rivals.cell, -1) as rival,
                            {{ atrisk._text(reference) if reference else "rivals.model" }}
                            as reference
                        from cells {{ "left" if reference else "inner" }}
                        join
                            cells as rivals
                            on {{
                                atrisk._matching(
                                    "cells", "rivals", metric.groups.aliases + ["horizon"]
                                )
                            }}
                            and rivals.model
                            {{ ("= " ~ atrisk._text(reference) if reference else "is not null") }}
                        where
                            cells.model
                            <> {{ atrisk._text(reference) if reference else "rivals.model" }}
                        union all
                        select *, 0, 'null model'
                        from cells
                    ),

                    {# Not from `comparisons`, which Spark would plan again for each reader of the pairs. #}
                    {% set paired %}
                        select challengers.*, coalesce(rivals.cell, 0) as rival, rivals.risk as reference_risk
                        from (select * from scored cross join (values (true), (false)) as sides(has_rival)) as challengers
                        left join
                            (select * from scored {{ "where model = " ~ atrisk._text(reference) if reference }}) as rivals
                            on case when challengers.has_rival then challengers.spell_id end = rivals.spell_id
                            and challengers.horizon = rivals.horizon
                            and challengers.cell <> rivals.cell
                        where not challengers.has_rival or rivals.cell is not null
                    {% endset %}
                    paired as ({{ atrisk._shared(paired) }}),

                    accuracy as ({{ atrisk._accuracy("paired", keys, metric, paired=true) }})

                    {% set unpaired = atrisk._counted(
                        "Spells left out because the reference has no usable risk for them",
                        "n_usable - coalesce(n, 0)",
                    ) %}
                select
                    {{ atrisk._qualified("comparisons", metric.cell_keys) }},
                    reference,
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
                    {{ atrisk._note(["accuracy_note", "left_out", unpaired]) }} as note
                from comparisons
                left join accuracy on {{ atrisk._equal("comparisons", "accuracy", keys) }}
            ) as compare_models
            {{ atrisk._ordered(metric.groups, ["model", "reference", "horizon"]) }}
    {% endif %}
{% endmacro %}
