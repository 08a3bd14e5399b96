{% macro labels(spells, horizon, weights_by=[], keep=[]) %}
    {% if atrisk._valid_arguments(
        "labels",
        kwargs,
        {
            "spells": (spells, "relation"),
            "horizon": (horizon, "horizons"),
            "weights_by": (weights_by, "columns"),
            "keep": (keep, "columns"),
        },
    ) %}
        {{ atrisk._laid_out(atrisk._labels_query(spells, horizon, weights_by, keep)) }}
    {% endif %}
{% endmacro %}

{% macro _labels_query(spells, horizon, weights_by, keep) %}
    {% set strata = atrisk._groups("labels", weights_by, prefix="stratum") %}
    {% set kept = atrisk._kept(
        "labels",
        keep,
        [
            "spell_id",
            "subject_id",
            "origin_at",
            "horizon",
            "label",
            "label_status",
            "label_weight",
            "ipcw_label",
            "ipcw_weight",
        ],
    ) %}
    {% set keys = strata.aliases + ["horizon"] %}
    select *
    from
        (
            with
                -- Each usable spell, cut at each horizon.
                windows as (
                    select
                        spell_id,
                        subject_id,
                        origin_at,
                        horizon,
                        entry,
                        least(duration, horizon) as duration,
                        {{ atrisk._outcome_by("horizon") }} as exit_type,
                        followup >= horizon as mature,
                        {{ strata.list }} {{ kept.carry }}
                    from
                        (
                            select
                                spell_id,
                                subject_id,
                                origin_at,
                                entry,
                                duration,
                                followup,
                                exit_type {{ strata.read }} {{ kept.read }}
                            from {{ spells }}
                            where excluded is null
                        ) as usable
                    cross join ({{ atrisk._numbers(horizon, "horizon") }}) as horizons
                ),

                {% set outcome = keys | join(", ") ~ ", entry, duration, exit_type, mature" %}
                outcomes as (
                    select {{ outcome }}, count(*) as n_windows
                    from windows
                    where entry = 0
                    group by {{ outcome }}
                ),

                -- One curve of censoring for all spells, and one for the mature ones.
                cohorts as (
                    select *
                    from outcomes
                    cross join (values (true), (false)) as sides(of_all)
                    where of_all or mature is not false
                ),

                censoring as (
                    {{ atrisk._censoring_curve("cohorts", keys + ["of_all"], "n_windows") }}
                ),

                uncensored as (
                    select
                        {{ keys | join(", ") }},
                        time,
                        max(case when of_all then uncensored_before end) as uncensored_before,
                        max(case when not of_all then uncensored_before end) as retained_before
                    from censoring
                    group by {{ keys | join(", ") }}, time
                ),

                -- Without follow-up, a spell censored early may be young or may have dropped out.
                unknowable as (
                    select distinct horizon as unknowable_horizon
                    from outcomes
                    where mature is null and exit_type = 'dropout'
                ),

                -- Why each label is known or not.
                weighted as (
                    select
                        {{ atrisk._expect("small", "unknowable") }}
                        windows.*,
                        case
                            when entry > 0
                            then 'late_entry'
                            when mature is null and unknowable_horizon is not null
                            then 'unknown_followup'
                            when not mature
                            then 'immature'
                            else exit_type
                        end as label_status,
                        case
                            when entry > 0
                            then null
                            when exit_type = 'event'
                            then 1
                            when exit_type in ('event_free', 'competing')
                            then 0
                        end as ipcw_label,
                        uncensored_before,
                        retained_before
                    from windows
                    left join
                        uncensored
                        on {{ atrisk._matching("windows", "uncensored", strata.aliases) }}
                        and windows.horizon = uncensored.horizon
                        and duration = time
                    left join unknowable on windows.horizon = unknowable_horizon
                )

                {% set labelled = "label_status in ('event', 'event_free', 'competing')" %}
            select
                spell_id,
                subject_id,
                origin_at,
                horizon,
                case when {{ labelled }} then ipcw_label end as label,
                label_status,
                case when {{ labelled }} then 1 / retained_before else 0 end as label_weight,
                ipcw_label,
                case
                    when ipcw_label is not null then 1 / uncensored_before else 0
                end as ipcw_weight
                {{ kept.restore }}
            from weighted
        ) as labels
{% endmacro %}
