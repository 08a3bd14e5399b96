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
                    {{
                        atrisk._usable_spells(
                            spells, groups, strata.read ~ ", spell_piece", whole=true
                        )
                    }}
                ),

                from_origin as (select * from usable where entry = 0 and spell_piece is null),

                sizes as (
                    select
                        {{ groups.list }},
                        sum(case when entry = 0 then stands_for else 0 end) as n_spells,
                        {{ atrisk._any("entry > 0") }} as has_late_entry,
                        {{ atrisk._any("repeats") }} as repeats,
                        max(spell_piece) > 0 as of_pieces
                    from usable
                    group by {{ groups.list }}
                ),

                stratum_curves as ({{ atrisk._curve("from_origin", keys, times) }}),

                -- Episodes change their stratum, so each spell has a weight of its own. The
                -- errors take those as fixed.
                pieces as (
                    select *
                    from
                        (
                            {{ atrisk._pieces_for_weights(spells, groups.read ~ strata.read) }}
                        ) as pieces
                    where whole_entry = 0
                ),

                histories as (
                    select
                        *,
                        case
                            when exit_type in ('event', 'competing') then weight else 0
                        end as exit_weight,
                        duration = max(duration) {{ atrisk._within(groups.aliases) }} as is_last
                    from
                        (
                            {{ atrisk._history_weights("pieces", groups.aliases, strata.aliases) }}
                        ) as weighted
                ),

                history_steps as (
                    select
                        {{ groups.list }},
                        duration as time,
                        {{ "true" if times is none else "false" }} as reported,
                        sum(stands_for) as n_exit,
                        sum(stands_for * exit_weight) as lost,
                        sum(
                            case when exit_type = 'event' then stands_for * weight else 0 end
                        ) as gained,
                        2 * sum(stands_for * exit_weight) as lost_square,
                        sum(stands_for * exit_weight * exit_weight) as added_variance,
                        {# A few that nobody can stand for are left to chance, as any rare state has some. #}
                        case
                            when
                                sum(stands_for * is_stranded) >= 5
                                or {{ atrisk._any("is_last and exit_weight = 0") }}
                            then 1
                            else 0
                        end as strata_ending
                    from histories
                    group by {{ groups.list }}, duration
                    {% if times is not none %}
                        union all
                        select {{ groups.list }}, time, true, 0, 0, 0, 0, 0, 0
                        from sizes
                        cross join {{ atrisk._numbers(times, "time") }}
                        where of_pieces
                    {% endif %}
                ),

                pooled_steps as (
                    select
                        {{ groups.list }},
                        time,
                        {{ atrisk._any(atrisk._reported(times)) }} as reported,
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
                    union all
                    select
                        {{ groups.list }},
                        time,
                        {{ atrisk._any("reported") }}
                        {% for name in [
                            "n_exit",
                            "lost",
                            "gained",
                            "lost_square",
                            "added_variance",
                            "strata_ending",
                        ] %}, sum({{ name }}){% endfor %}
                    from history_steps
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
                    from pooled_steps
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
                case when estimable then least(1, gained / n_spells) end as incidence,
                {{
                    atrisk._note(
                        [
                            "case when not estimable then 'In one stratum nobody was observed this long.' end",
                            "case when repeats then 'Subjects repeat, so there are no limits.' end",
                            "case when has_late_entry then 'Late entrants are left out.' end",
                        ]
                    )
                }}
                as note
            from with_errors
        ) as weighted_kaplan_meier
        {{ atrisk._ordered(groups, ["time"]) }}
{% endmacro %}
