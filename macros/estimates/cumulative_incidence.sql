{% macro cumulative_incidence(spells, group_by=[], times=none, given_survival_to=none) %}
    {% if atrisk._valid_arguments(
        "cumulative_incidence",
        kwargs,
        {
            "spells": (spells, "relation"),
            "group_by": (group_by, "columns"),
            "times": (times, "times?"),
            "given_survival_to": (given_survival_to, "time?"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._cumulative_incidence_query(spells, group_by, times, given_survival_to)
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _cumulative_incidence_query(spells, group_by, times, given_survival_to) %}
    {% set groups = atrisk._groups(
        "cumulative_incidence",
        group_by,
        ["cause", "time", "n_risk", "incidence", "std_err", "lower", "upper", "note"],
    ) %}
    {% set keys = groups.aliases + ["cause"] %}
    select *
    from
        (
            with
                usable as {{ atrisk._inlined() }} (
                    {{
                        atrisk._usable_spells(
                            spells, groups, ", cause as own_cause", given_survival_to
                        )
                    }}
                ),

                causes as (
                    select own_cause as cause
                    from usable
                    where exit_type = 'competing'
                    {# Without this, an engine expects as many causes as spells. #}
                    group by own_cause
                    union distinct
                    select 'event'
                ),

                -- Each cause in turn is the event, and the others compete with it.
                by_cause as {{ atrisk._inlined() }} (
                    select
                        {{ groups.list }},
                        cause,
                        subject_id,
                        repeats,
                        stands_for,
                        entry,
                        duration,
                        case
                            when own_cause = cause
                            then 'event'
                            when own_cause is not null
                            then 'competing'
                            else exit_type
                        end as exit_type
                    from usable
                    cross join causes
                ),

                curve as ({{ atrisk._curve("by_cause", keys, times) }}),

                with_errors as ({{ atrisk._curve_errors("by_cause", "curve", keys, "incidence") }})

            {# The limits are those of 1 - incidence, so with one cause they mirror the Kaplan-Meier ones. #}
            select
                {{ groups.lead }} cause,
                time,
                n_risk,
                case when estimable then incidence end as incidence,
                std_err,
                1 - {{ atrisk._log_log_limit("1 - incidence", "std_err", "upper") }} as lower,
                1 - {{ atrisk._log_log_limit("1 - incidence", "std_err", "lower") }} as upper,
                {{ atrisk._curve_note(given_survival_to) }} as note
            from with_errors
            where {{ atrisk._reported(times) }}
        ) as cumulative_incidence
        {{ atrisk._ordered(groups, ["cause", "time"]) }}
{% endmacro %}
