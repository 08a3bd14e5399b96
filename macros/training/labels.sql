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
    {% set strata = atrisk._kept("labels", weights_by, prefix="stratum") %}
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
                        stands_for,
                        {{ atrisk._is_not_negative("followup") }} as is_observed
                        {{ strata.carry }} {{ kept.carry }}
                    from
                        (
                            select
                                spell_id,
                                subject_id,
                                origin_at,
                                entry,
                                stands_for,
                                followup,
                                {{ atrisk._whole_outcome() }} {{ strata.read }} {{ kept.read }}
                            from {{ spells }}
                            where {{ atrisk._is_usable() }} and {{ atrisk._is_first_piece() }}
                        ) as usable
                    cross join {{ atrisk._numbers(horizon, "horizon") }}
                ),

                {% set outcome = "duration, " ~ keys | join(", ") ~ ", entry, exit_type, mature" %}
                outcomes as (
                    select {{ outcome }}, sum(stands_for) as n_windows
                    from windows
                    where entry = 0 and is_observed
                    group by {{ outcome }}
                ),

                -- One curve of censoring for all spells, and one for the mature ones.
                cohorts as (
                    select *
                    from outcomes
                    cross join {{ atrisk._each(["true", "false"], "of_all") }}
                    where of_all or coalesce(mature, true)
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

                {% if weights_by %}
                    -- Episodes may change their stratum, so their weights follow their history.
                    pieces as (
                        select
                            whole_id,
                            stands_for,
                            horizon,
                            of_all {{ strata.carry }},
                            entry,
                            least(duration, horizon) as duration,
                            {{ atrisk._outcome_by("horizon") }} as exit_type
                        from ({{ atrisk._pieces_for_weights(spells, strata.read) }}) as pieces
                        cross join {{ atrisk._numbers(horizon, "horizon") }}
                        cross join {{ atrisk._each(["true", "false"], "of_all") }}
                        where
                            whole_entry = 0
                            and entry < horizon
                            and (of_all or coalesce(followup >= horizon, true))
                    ),

                    histories as (
                        select
                            whole_id,
                            horizon as history_horizon,
                            1 / max(case when of_all then weight end) as uncensored_so_far,
                            1 / max(case when not of_all then weight end) as retained_so_far
                        from
                            (
                                {{
                                    atrisk._history_weights(
                                        "pieces", ["horizon", "of_all"], strata.aliases
                                    )
                                }}
                            ) as weighted
                        group by whole_id, horizon
                    ),
                {% endif %}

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
                            when entry > 0 or not is_observed
                            then null
                            when exit_type = 'event'
                            then 1
                            when exit_type in ('event_free', 'competing')
                            then 0
                        end as ipcw_label,
                        {% for name in ["uncensored", "retained"] %}
                            {{ "coalesce(" ~ name ~ "_so_far, " ~ name ~ "_before) as " if weights_by }} {{ name }}_before {{ "," if not loop.last }}
                        {% endfor %}
                    from windows
                    left join
                        uncensored on windows.horizon = uncensored.horizon and duration = time
                        {{ "and " ~ atrisk._matching("windows", "uncensored", strata.aliases) if weights_by }}
                    left join unknowable on windows.horizon = unknowable_horizon
                    {% if weights_by %}
                        left join
                            histories
                            on {{ atrisk._as_text("spell_id") }} = whole_id
                            and windows.horizon = history_horizon
                    {% endif %}
                )

                {% set labelled = "label_status in ('event', 'event_free', 'competing')" %}
            select
                spell_id,
                subject_id,
                origin_at,
                horizon,
                case when {{ labelled }} then ipcw_label end as label,
                label_status,
                case
                    when {{ labelled }} then stands_for / retained_before else 0
                end as label_weight,
                ipcw_label,
                case
                    when ipcw_label is not null then stands_for / uncensored_before else 0
                end as ipcw_weight
                {{ kept.restore }}
            from weighted
        ) as labels
{% endmacro %}
