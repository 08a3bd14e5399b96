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

                    outcomes as (
                        select
                            {{ strata.list }},
                            horizon,
                            entry,
                            duration,
                            exit_type,
                            mature,
                            count(*) as n_windows
                        from windows
                        where entry = 0
                        group by {{ strata.list }}, horizon, entry, duration, exit_type, mature
                    ),

                    mature_outcomes as (select * from outcomes where mature is not false),

                    censoring as ({{ atrisk._censoring_curve("outcomes", keys, "n_windows") }}),

                    mature_censoring as (
                        {{ atrisk._censoring_curve("mature_outcomes", keys, "n_windows") }}
                    ),

                    {# Without follow-up, a spell censored early may be young or may have dropped out. #}
                    unknowable as (
                        select distinct horizon as unknowable_horizon
                        from outcomes
                        where mature is null and exit_type = 'dropout'
                    ),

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
                            censoring.uncensored_before,
                            mature_censoring.uncensored_before as retained_before
                        from windows
                        {% for curve in ["censoring", "mature_censoring"] %}
                            left join
                                {{ curve }}
                                on {{ atrisk._matching("windows", curve, strata.aliases) }}
                                and windows.horizon = {{ curve }}.horizon
                                and windows.duration = {{ curve }}.time
                        {% endfor %}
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
    {% endif %}
{% endmacro %}
