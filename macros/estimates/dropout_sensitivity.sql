{#
    Those who stay keep the observed hazard. A dropout at c survives to t with probability
    (S(t) / S(c)) ^ multiplier, where S is the Kaplan-Meier curve, so a multiplier of 1 gives S back.
#}
{% macro dropout_sensitivity(spells, multipliers=[0.25, 0.5, 1, 2, 4], group_by=[], times=none) %}
    {% if atrisk._valid_arguments(
        "dropout_sensitivity",
        kwargs,
        {
            "spells": (spells, "relation"),
            "multipliers": (multipliers, "times"),
            "group_by": (group_by, "columns"),
            "times": (times, "times?"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._dropout_sensitivity_query(spells, multipliers, group_by, times)
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _dropout_sensitivity_query(spells, multipliers, group_by, times) %}
    {% if multipliers | max > 25 or multipliers | length > 100 %}
        {% do atrisk._refuse(
            "dropout_sensitivity",
            "pass at most 100 `multipliers`, none above 25. The worst case is always included.",
        ) %}
    {% endif %}
    {% set groups = atrisk._groups(
        "dropout_sensitivity",
        group_by,
        ["scenario", "multiplier", "time", "survival", "incidence", "rmst", "note"],
    ) %}
    {% set keys = groups.aliases + ["multiplier"] %}
    select *
    from
        (
            with
                usable as ({{ atrisk._usable_spells(spells, groups) }}),

                curve as ({{ atrisk._curve("usable", groups.aliases, times) }}),

                {% set step = atrisk._log_factor("n_event + n_competing + n_dropout", "n_risk") %}
                staying as (
                    select
                        *,
                        {{ step }} as log_step,
                        sum({{ step }}) {{ atrisk._so_far(groups.aliases) }} as log_staying,
                        {{ atrisk._curve_note() }} as note
                    from curve
                ),

                scenarios as (
                    select
                        *,
                        {{ atrisk._exp("log_staying") }} as staying,
                        {{ atrisk._exp("log_staying - log_step") }}
                        * n_dropout
                        * per_risk as dropping_out,
                        {{ atrisk._exp("multiplier * log_survival") }} as power_of_survival
                    from staying
                    cross join
                        (
                            select *
                            from {{ atrisk._numbers([0] + multipliers | list, "multiplier") }}
                            union all
                            select null
                        ) as multipliers {{ atrisk._compute_once() }}
                ),

                curves as (
                    select
                        {{ keys | join(", ") }},
                        time,
                        {{ atrisk._reported(times) }} as is_reported,
                        estimable,
                        note,
                        coalesce({{ atrisk._ratio("event_hazard", "hazard") }}, 0) as event_share,
                        case when multiplier is null then dropping_out else 0 end as assumed_events,
                        staying + case
                            when multiplier is null or (multiplier > 0 and survival = 0)
                            then 0
                            else
                                power_of_survival * sum(
                                    coalesce(
                                        {{ atrisk._ratio("dropping_out", "power_of_survival") }}, 0
                                    )
                                ) {{ atrisk._so_far(keys) }}
                        end as survival
                    from scenarios
                ),

                drops as (
                    select
                        *,
                        coalesce(lag(survival) {{ atrisk._along(keys, "time") }}, 1)
                        - survival as lost
                    from curves
                ),

                cumulated as (
                    select
                        *,
                        sum(
                            assumed_events + (lost - assumed_events) * event_share
                        ) {{ atrisk._so_far(keys) }} as incidence,
                        {{ atrisk._area_under("survival", "lost", keys) }} as rmst
                    from drops
                )

            select
                {{ groups.lead }} case
                    when multiplier is null
                    then 'worst'
                    when multiplier = 0
                    then 'best'
                    when multiplier = 1
                    then 'independent'
                    when multiplier < 1
                    then 'lower_risk'
                    else 'higher_risk'
                end as scenario,
                multiplier,
                time,
                {% for name in ["survival", "incidence", "rmst"] %}
                    case when estimable then {{ name }} end as {{ name }},
                {% endfor %}
                note
            from cumulated
            where is_reported
        ) as dropout_sensitivity
        {{ atrisk._ordered(groups, ["multiplier", "time"]) }}
{% endmacro %}
