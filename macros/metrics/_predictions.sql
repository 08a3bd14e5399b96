{#
    One row for each spell that a model scored at a horizon, with the `problem` that rules it out, if any.
    Ids are compared as text, so stored scores match a study whatever the type of its id.
#}
{% macro _screened_predictions(metric, late_entrants=false) -%}
    {% set by = metric.prediction_keys | join(", ") -%}
    {% set weighted = metric.get("censoring_weight") -%}
    {% set outcome = atrisk._outcome_by("horizon") -%}
    select
        {{ metric.groups.list }},
        {{ by }},
        {{ metric.strata.list }},
        spell_id,
        subject_id,
        repeats,
        entry,
        duration,
        exit_type,
        followup,
        risk,
        {{ "given_weight," if weighted }}
        n_copies,
        case
            when duration is null
            then 'unmatched'
            when model is null or (horizon > 0 and horizon < 1e15) is not true
            then 'unnamed'
            when risk is null
            then 'missing'
            when risk < 0 or highest_risk > 1
            then 'out_of_range'
            when risk < highest_risk
            then 'conflicting'
            {% if metric.get("mature_only") %} when followup < horizon then 'immature' {% endif %}
            {% if not late_entrants %} when entry > 0 then 'late_entry' {% endif %}
            {% if weighted %}
                when
                    {{ atrisk._is_known(outcome) }}
                    and (given_weight > 0 and given_weight < 1e15) is not true
                then 'unweighted'
            {% endif %}
        end as problem
    from
        (
            select
                {{ atrisk._as_text("spell_id") }} as spell_id,
                {{ by }},
                min(risk) as risk,
                max(risk) as highest_risk,
                {{ "max(given_weight) as given_weight," if weighted }}
                count(*) as n_copies
            from
                (
                    select
                        spell_id,
                        {% for key in metric.prediction_keys[:-2] %} {{ key }}, {% endfor %}
                        {{ atrisk._as_text("model") }} as model,
                        {{ atrisk._double("horizon") }} as horizon,
                        {% if weighted %}
                            {{ atrisk._double(weighted) }} as given_weight,
                        {% endif %}
                        {{ atrisk._double("risk") }} as risk
                    from {{ metric.predictions }}
                ) as given
            group by given.spell_id, {{ by }}
        ) as predicted
    left join
        (
            {{
                atrisk._usable_spells(
                    metric.spells,
                    metric.groups,
                    metric.strata.read
                    ~ ", followup, "
                    ~ atrisk._as_text("spell_id")
                    ~ " as usable_id",
                )
            }}
        ) as usable
        on spell_id = usable_id
{%- endmacro %}

{# The rows of `_screened_predictions` that count, with each spell cut at its horizon. #}
{% macro _scored_spells(screened, metric) -%}
    select
        {{ metric.cell | join(", ") }},
        {{ metric.strata.list }},
        spell_id,
        subject_id,
        repeats,
        entry,
        least(duration, horizon) as duration,
        {{ atrisk._outcome_by("horizon") }} as exit_type,
        followup,
        {{ "given_weight," if metric.get("censoring_weight") }}
        risk
    from {{ screened }}
    where problem is null
{%- endmacro %}

{# Whether a value of `_outcome_by` says if the event came by the horizon. #}
{% macro _is_known(outcome="exit_type") -%}
    {{ outcome }} in ('event', 'competing', 'event_free')
{%- endmacro %}

{#
    One row for each cell, even one with nothing left to evaluate, and in `left_out` what was set aside.
    An unmatched prediction has no group, so each group of its model and horizon reports it.
#}
{% macro _cells(screened, metric) -%}
    {% set problems = {
        "unnamed": "Predictions left out for lack of a model name or a horizon above 0",
        "missing": "Spells left out because their risk is NULL",
        "out_of_range": "Spells left out because their risk is not between 0 and 1",
        "conflicting": "Spells left out because they have several different risks",
        "immature": "Immature spells left out",
        "late_entry": "Late entrants left out",
        "unweighted": "Spells left out because their censoring weight is not a number above 0",
    } -%}
    {% set by, prediction_by = metric.cell | join(", "), metric.prediction_keys | join(", ") -%}
    {% set sentences = [
        atrisk._counted(
            "Predictions left out because they match no usable spell", "n_unmatched"
        )
    ] -%}
    {% for problem, label in problems.items() %}
        {% do sentences.append(atrisk._counted(label, "n_" ~ problem)) %}
    {% endfor -%}
    {% do sentences.append(atrisk._counted("Repeated predictions counted once", "n_repeated")) -%}
    with
        tallies as (
            select {{ by }}, problem, count(*) as n_spells, sum(n_copies) as n_rows
            from {{ screened }}
            group by {{ by }}, problem
        ),

        counts as (
            select
                {{ by }},
                sum(case when problem = 'unmatched' then 0 else n_spells end) as n_matched,
                sum(case when problem is null then n_spells else 0 end) as n_usable,
                {% for problem in problems %}
                    sum(
                        case when problem = '{{ problem }}' then n_spells else 0 end
                    ) as n_{{ problem }},
                {% endfor %}
                sum(case when problem is null then n_rows - n_spells end) as n_repeated,
                sum(sum(case when problem = 'unmatched' then n_rows else 0 end)) over (
                    partition by {{ prediction_by }}
                ) as n_unmatched,
                count(*) over (partition by {{ prediction_by }}) as n_groups
            from tallies
            group by {{ by }}
        )

    select
        {{ by }},
        cast(n_matched as bigint) as n_matched,
        n_usable,
        n_immature,
        {{ atrisk._sentences(sentences) }} as left_out
    from counts
    where n_matched > 0 or n_groups = 1
{%- endmacro %}
