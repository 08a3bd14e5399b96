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
        {{ atrisk._laid_out(atrisk._compare_models_query(metric, reference)) }}
    {% endif %}
{% endmacro %}

{% macro _compare_models_query(metric, reference) %}
    {% set keys = ["cell", "arm"] %}
    select {{ metric.output }}
    from
        (
            with
                {{ atrisk._scoring(metric) }},

                -- A rival is another model's cell: 0 for the null model, and -1 for a reference
                -- that has none.
                comparisons as (
                    select
                        cells.*,
                        coalesce(rivals.cell, -1) as rival,
                        {{ atrisk._text(reference) if reference else "rivals.model" }} as reference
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

                {% set overlaps %}
                    select own.cell, other.cell as rival, sum(own.stands_for) as n_shared
                    from scored as own
                    left join scored as other on own.spell_id = other.spell_id and own.horizon = other.horizon
                    where own.cell < other.cell {{ "and " ~ atrisk._text(reference) ~ " in (own.model, other.model)" if reference }}
                    group by own.cell, other.cell
                {% endset %}
                {% set pairs %}
                    select
                        common.cell,
                        rival,
                        case when n_shared < own.n_usable then rival else 0 end as own_arm,
                        case when n_shared < other.n_usable then common.cell else 0 end as other_arm
                    from ({{ overlaps }}) as common
                    left join cells as own on common.cell = own.cell
                    left join cells as other on rival = other.cell
                {% endset %}
                -- Two models are compared on the spells that both scored. An arm is a model on
                -- all of its spells (0),
                -- or on those that it shares with a rival. Each arm is evaluated once.
                pairs as ({{ atrisk._shared(pairs) }}),

                sides as (
                    select
                        case when is_own then cell else rival end as cell,
                        case when is_own then rival else cell end as rival,
                        case when is_own then own_arm else other_arm end as arm,
                        case when is_own then other_arm else own_arm end as rival_arm
                    from pairs
                    cross join {{ atrisk._each(["true", "false"], "is_own") }}
                ),

                {# `_shared` needs a key that cannot be NULL. #}
                {% set arms %}
                    select *, 0 as arm from scored
                    union all
                    select scored.*, coalesce(arm, 0)
                    from scored
                    inner join sides on scored.cell = sides.cell and arm > 0
                    where exists (select 1 from scored as other where other.cell = arm and other.spell_id = scored.spell_id)
                {% endset %}
                arms as ({{ atrisk._shared(arms) }}),

                {% set null_term = (
                    "weight / nullif(total_weight, 0) * ("
                    ~ atrisk._squared_error("event_rate")
                    ~ " - event_rate * (1 - event_rate))"
                ) %}
                {{ atrisk._accuracy("arms", keys, metric, {"null": null_term}, clustered="true") }},

                {{ atrisk._influences("terms", keys, metric, ["brier", "auc", "null"]) }},

                -- The error of a difference comes from the differences of each subject's
                -- influences.
                squares as (
                    select
                        least(contests.cell, rival) as low,
                        greatest(contests.cell, rival) as high,
                        {% for score, of_null_model in [
                            ("brier", "own.null_influence"),
                            ("auc", "0"),
                        ] %}
                            {% set gap %}(own.{{ score }}_influence - case when rival = 0 then {{ of_null_model }} else other.{{ score }}_influence end){% endset %}
                            sum(own.stands_for * {{ gap }} * {{ gap }}) as {{ score }}_squares,
                        {% endfor %}
                        sum(own.stands_for) as n_units
                    from
                        (
                            select *
                            from pairs
                            union all
                            select cell, 0, 0, 0
                            from cells
                        ) as contests
                    left join subjects as own on contests.cell = own.cell and own_arm = own.arm
                    left join
                        subjects as other
                        on rival = other.cell
                        and other_arm = other.arm
                        and own.subject_id = other.subject_id
                    group by contests.cell, rival
                ),

                compared as (
                    select
                        {{ atrisk._qualified("comparisons", metric.cell_keys) }},
                        reference,
                        coalesce(own.n, 0) as n,
                        {% for name, value in {
                            "brier": "own.brier",
                            "reference_brier": "coalesce(other.brier, own.event_rate * (1 - own.event_rate))",
                            "auc": atrisk._capped("own.auc"),
                            "reference_auc": "case when own.auc is not null then coalesce("
                            ~ atrisk._capped("other.auc")
                            ~ ", 0.5) end",
                            "brier_se": atrisk._error_from("brier_squares"),
                            "auc_se": atrisk._error_from("auc_squares"),
                        }.items() %}
                            {{ atrisk._if_estimable(value, "own.obstacle") }} as {{ name }},
                        {% endfor %}
                        coalesce(
                            own.obstacle,
                            {{
                                atrisk._note(
                                    [atrisk._one_class_note("AUC", "own."), atrisk._errors_note()]
                                )
                            }}
                        ) as accuracy_note,
                        left_out,
                        n_usable - coalesce(own.n, 0) as n_unpaired
                    from comparisons
                    left join
                        sides on comparisons.cell = sides.cell and comparisons.rival = sides.rival
                    left join
                        estimates as own
                        on comparisons.cell = own.cell
                        and own.arm = case when comparisons.rival = 0 then 0 else sides.arm end
                    left join
                        estimates as other on sides.rival = other.cell and rival_arm = other.arm
                    left join
                        squares
                        on low = least(comparisons.cell, comparisons.rival)
                        and high = greatest(comparisons.cell, comparisons.rival)
                )

            select
                {{ metric.cell_keys | join(", ") }},
                reference,
                n,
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
                {{
                    atrisk._note(
                        [
                            "accuracy_note",
                            "left_out",
                            atrisk._counted(
                                "Spells left out because the reference has no usable risk for them",
                                "n_unpaired",
                            ),
                        ]
                    )
                }} as note
            from compared
        ) as compare_models
        {{ atrisk._ordered(metric.groups, ["model", "reference", "horizon"]) }}
{% endmacro %}
