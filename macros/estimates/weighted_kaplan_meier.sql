{#
    Weighting each spell by its stratum's 1 / G gives exactly the strata's own curves, averaged by
    their sizes. That form needs only the steps of each curve.
#}
{% macro weighted_kaplan_meier(spells, weights_by, group_by=[], times=none) %}
    {% if atrisk._valid_arguments(
        "weighted_kaplan_meier",
        kwargs,
        {
            "spells": (spells, "relation"),
            "weights_by": (weights_by, "columns"),
            "group_by": (group_by, "columns"),
            "times": (times, "times?"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._weighted_kaplan_meier_query(spells, weights_by, group_by, times)
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _weighted_kaplan_meier_query(spells, weights_by, group_by, times) %}
    {% set groups = atrisk._groups(
        "weighted_kaplan_meier",
        group_by,
        [
            "time",
            "n_risk",
            "survival",
            "std_err",
            "lower",
            "upper",
            "incidence",
            "note",
        ],
    ) %}
    {% set strata = atrisk._groups("weighted_kaplan_meier", weights_by, prefix="stratum") %}
    {% set keys, so_far = groups.aliases + strata.aliases, atrisk._so_far(groups.aliases) %}
    select *
    from
        (
            with
                usable as {{ atrisk._inlined() }} (
                    {{ atrisk._usable_spells(spells, groups, strata.read) }}
                ),

                from_origin as (select * from usable where entry = 0),

                sizes as (
                    select
                        {{ groups.list }},
                        sum(case when entry = 0 then 1 else 0 end) as n_spells,
                        bool_or(entry > 0) as has_late_entry,
                        bool_or(repeats) as repeats
                    from usable
                    group by {{ groups.list }}
                ),

                stratum_curves as ({{ atrisk._curve("from_origin", keys, times) }}),

                steps as (
                    select
                        {{ groups.list }},
                        time,
                        bool_or({{ atrisk._reported(times) }}) as reported,
                        sum(n_exit) as n_exit,
                        sum(n * (survival_before - survival)) as lost,
                        sum(n * survival_before * event_hazard) as gained,
                        sum(
                            n * (survival_before * survival_before - survival * survival)
                        ) as lost_square,
                        sum(
                            {{ atrisk._double("n") }}
                            * n
                            * (
                                survival * survival * greenwood
                                - survival_before
                                * survival_before
                                * (greenwood - hazard * per_survivor)
                            )
                        ) as added_variance,
                        sum(
                            case when time = last_exit and survival > 0 then 1 else 0 end
                        ) as strata_ending
                    from stratum_curves
                    group by {{ groups.list }}, time
                ),

                totals as (
                    select
                        {{ groups.list }},
                        time,
                        reported,
                        sum(n_exit) {{ so_far }} - n_exit as n_left,
                        sum(strata_ending) {{ so_far }} = strata_ending as estimable
                        {%- for name in ["lost", "gained", "lost_square", "added_variance"] %}
                            , sum({{ name }}) {{ so_far }} as {{ name }}
                        {% endfor %}
                    from steps
                ),

                averaged as (
                    select
                        totals.*,
                        n_spells,
                        has_late_entry,
                        repeats,
                        case
                            when not estimable
                            then null
                            when 1 - lost / n_spells < 1e-12
                            then 0
                            else 1 - lost / n_spells
                        end as survival
                    from totals
                    inner join sizes on {{ atrisk._matching("totals", "sizes", groups.aliases) }}
                    where reported
                ),

                -- Variance within the strata, and that of their shares.
                with_errors as (
                    select
                        *,
                        case
                            when survival > 0 and not repeats
                            then
                                {{
                                    atrisk._root(
                                        "(added_variance / n_spells + 1 - lost_square / n_spells - survival * survival) / n_spells"
                                    )
                                }}
                        end as std_err
                    from averaged {{ atrisk._compute_once() }}
                )

            select
                {{ groups.lead }} time,
                cast(n_spells - n_left as bigint) as n_risk,
                survival,
                std_err,
                {{ atrisk._log_log_limit("survival", "std_err", "lower") }} as lower,
                {{ atrisk._log_log_limit("survival", "std_err", "upper") }} as upper,
                case when estimable then gained / n_spells end as incidence,
                nullif(
                    concat_ws(
                        ' ',
                        case
                            when not estimable then 'In one stratum nobody was observed this long.'
                        end,
                        case when repeats then 'Subjects repeat, so there are no limits.' end,
                        case when has_late_entry then 'Late entrants are left out.' end
                    ),
                    ''
                ) as note
            from with_errors
        ) as weighted_kaplan_meier
        {{ atrisk._ordered(groups, ["time"]) }}
{% endmacro %}
