{% macro compare_groups(
    spells, between, tau, time=none, reference=none, group_by=[], given_survival_to=none
) %}
    {% set between = [between] if between is string else between %}
    {% if atrisk._valid_arguments(
        "compare_groups",
        kwargs,
        {
            "spells": (spells, "relation"),
            "between": (
                between[0] if between and between | length == 1 else between,
                "column",
            ),
            "tau": (tau, "positive"),
            "time": (time, "time?"),
            "reference": (none if reference is none else reference | string, "text?"),
            "group_by": (group_by, "columns"),
            "given_survival_to": (given_survival_to, "time?"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._compare_groups_query(
                    between, spells, tau, time, reference, group_by, given_survival_to
                )
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _compare_groups_query(
    between, spells, tau, time, reference, group_by, given_survival_to
) %}
    {% set taken = [
        "reference",
        "contrast",
        "time",
        "estimate",
        "std_err",
        "lower",
        "upper",
        "note",
    ] %}
    {% set groups = atrisk._groups("compare_groups", group_by, taken) %}
    {% set arms = atrisk._groups("compare_groups", between, taken + groups.names, "arm") %}
    {% set keys, time = groups.aliases + ["arm_1"], tau if time is none else time %}
    {% set within = groups.aliases + ["measure"] %}
    select *
    from
        (
            with
                usable as {{ atrisk._inlined() }} (
                    {{ atrisk._usable_spells(spells, groups, arms.read, given_survival_to) }}
                ),

                curve as ({{ atrisk._curve("usable", keys, [tau, time]) }}),

                {{
                    atrisk._curve_measures(
                        "usable",
                        "curve",
                        keys,
                        {"rmst": tau, "survival": time},
                        given_survival_to,
                    )
                }},

                ranked as (
                    select
                        *,
                        {% if reference is none %}
                            row_number() over (
                                {{ atrisk._partition_by(within) }} order by n desc, arm_1 nulls last
                            )
                            = 1
                        {% else %}
                            coalesce(
                                {{ atrisk._as_text("arm_1") }}
                                = {{
                                    atrisk._text(
                                        reference | lower if reference is boolean else reference
                                    )
                                }},
                                false
                            )
                        {% endif %} as is_reference
                    from measures
                ),

                pairs as (
                    select
                        arm.*,
                        base.arm_1 as reference,
                        base.estimate as base_estimate,
                        base.measure_variance as base_variance,
                        base.measure_note as base_note,
                        base.is_reference as has_reference
                    from ranked as arm
                    left join
                        ranked as base
                        on {{ atrisk._matching("arm", "base", within) }}
                        and base.is_reference
                    where not arm.is_reference
                ),

                -- A subject with spells in both groups makes their estimates move together.
                shared_subjects as (
                    select
                        influences.*,
                        max(case when is_reference then influence end)
                        {{
                            atrisk._within(
                                atrisk._columns_of("influences", within + ["subject_id"])
                            )
                        }} as base_influence
                    from influences
                    inner join
                        ranked on {{ atrisk._matching("influences", "ranked", keys + ["measure"]) }}
                ),

                covariances as (
                    select
                        {{ keys | join(", ") }},
                        measure,
                        sum(stands_for * influence * base_influence) as covariance
                    from shared_subjects
                    group by {{ keys | join(", ") }}, measure
                ),

                contrasts as (
                    select
                        {{ atrisk._qualified("pairs", keys) }},
                        reference,
                        has_reference,
                        measure_note,
                        base_note,
                        pairs.measure || '_' || form as contrast,
                        form,
                        read_at,
                        case
                            when form = 'ratio'
                            then {{ atrisk._ratio("estimate", "base_estimate") }}
                            else estimate - base_estimate
                        end as value,
                        {# The slopes of the contrast in the two estimates. #}
                        case
                            when form = 'ratio'
                            then {{ atrisk._ratio("1", "base_estimate") }}
                            else 1
                        end as slope,
                        case
                            when form = 'ratio'
                            then {{ atrisk._ratio("estimate", "base_estimate * base_estimate") }}
                            else 1
                        end as base_slope,
                        measure_variance,
                        base_variance,
                        coalesce(covariance, 0) as covariance
                    from pairs
                    left join
                        covariances
                        on {{ atrisk._matching("pairs", "covariances", keys + ["measure"]) }}
                    cross join
                        (
                            select 'difference' as form
                            union all
                            select 'ratio'
                        ) as forms
                    where form = 'difference' or pairs.measure = 'rmst'
                ),

                with_errors as (
                    select
                        *,
                        {{
                            atrisk._root(
                                "slope * slope * measure_variance + base_slope * base_slope * base_variance - 2 * slope * base_slope * covariance"
                            )
                        }}
                        as std_err
                    from contrasts
                )

            select
                {{ groups.lead }} {{ arms.lead }} reference,
                contrast,
                read_at as time,
                value as estimate,
                std_err,
                {% for side, sign in {"lower": "-", "upper": "+"}.items() %}
                    case
                        when form = 'ratio'
                        then
                            value * exp(
                                {{ sign }} {{ atrisk._z() }}
                                * {{ atrisk._ratio("std_err", "value") }}
                            )
                        else value {{ sign }} {{ atrisk._z() }} * std_err
                    end as {{ side }},
                {% endfor %}
                case
                    when has_reference is null
                    then 'There is no such reference group.'
                    else
                        {{
                            atrisk._note(
                                [
                                    "case when value is null and coalesce(measure_note, base_note) is null then 'The reference group has a restricted mean of 0.' end",
                                    "'In this group: ' || measure_note",
                                    "'In the reference group: ' || base_note",
                                ]
                            )
                        }}
                end as note
            from with_errors
        ) as compare_groups
        {{ atrisk._ordered(groups, arms.names + ["contrast"]) }}
{% endmacro %}
