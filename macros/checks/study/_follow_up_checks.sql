{# Whether enough spells were followed, for long enough. With no horizon, the whole curve is judged. #}
{% macro _follow_up_checks(spells, horizon) %}
    {% set until = atrisk._double(horizon or "1e15") %}
    {% set groups = atrisk._groups("study_checks", []) %}
    {% set facts %}
        with
            usable as ({{ atrisk._usable_spells(spells, groups, whole=true) }}),

            followed as (
                select *, max(case when n_entry > 0 then time end) over () as last_entry
                from ({{ atrisk._censoring_curve("usable", groups.aliases) }}) as censoring
            )

        select *, 1 - {{ atrisk._exp("log_retained") }} as dropout_share
        from
            (
                select
                    min(case when time < {{ until }} and n_exit > 0 and n_open = 0 and time < last_entry then time end) as emptied_at,
                    {# A late entrant or a later exit shows that the curve goes on from here. #}
                    min(case when time <= {{ until }} and n_event > 0 and time < last_entry then n_risk end) as n_risk_early,
                    {{ atrisk._sum_if("time >= " ~ until, "n_exit") }} - {{ atrisk._sum_if("time >= " ~ until, "n_entry") }} as n_risk_at_horizon,
                    {{ atrisk._sum_if("time < " ~ until, "n_censored") }} as n_censored_early,
                    {{ atrisk._sum_if("time <= " ~ until, "n_event") }} as n_events,
                    {{ atrisk._sum_if("time < " ~ until, "n_dropout") }} as n_dropouts,
                    {% if horizon %}
                        {{ atrisk._sum_if("time < " ~ until, atrisk._log_factor("n_dropout", "n_censoring_risk")) }}
                    {% else %} {{ atrisk._log_factor("sum(n_dropout)", "sum(n_exit)") }}
                    {% endif %} as log_retained
                from followed
            ) as curve
        cross join
            (
                select
                    max(inactive_for) as inactivity_gap,
                    count(active_days) as n_from_first_activity,
                    count(*) - count(followup) as n_unknown_followup
                from {{ spells }}
                where {{ atrisk._is_usable() }}
            ) as settings
    {% endset %}
    {% set by_horizon = " before the horizon" if horizon else "" %}
    {% set findings = [
        {
            "signature": "thin_risk_set",
            "statistic": (
                atrisk._least(["n_risk_early", "n_risk_at_horizon"])
                if horizon
                else "n_risk_early"
            ),
            "verdicts": [
                (
                    "emptied_at is not null",
                    "warning",
                    "Nobody is at risk just after time [emptied_at], although others enter later, so the curve cannot be carried past it. Start later, with given_survival_to.",
                ),
                (
                    "n_risk_early < 10",
                    "warning",
                    "An event occurs with only [n_risk_early] spells at risk, before everyone has entered, and moves the whole curve. Start later, with given_survival_to.",
                ),
                (
                    "false" if horizon else "true",
                    "skipped",
                    "No early risk set is thin. Pass a horizon to check the risk set there.",
                ),
                (
                    "n_risk_at_horizon < 30 and n_censored_early > 0",
                    "warning",
                    "Only [n_risk_at_horizon] spells are still at risk at the horizon, so estimates there are loose or missing. Use a shorter horizon, or wait for more follow-up.",
                ),
                (
                    "true",
                    "passed",
                    "[n_risk_at_horizon] spells are still at risk at the horizon.",
                ),
            ],
        },
        {
            "signature": "heavy_dropout",
            "statistic": "dropout_share",
            "verdicts": [
                (
                    "dropout_share > 0.2 and n_unknown_followup > 0",
                    "warning",
                    "[dropout_share percent] are censored"
                    ~ by_horizon
                    ~ ", and with no followup all of that counts as dropout. Pass followup if you have it, and otherwise train with ipcw_weight or the hazard model.",
                ),
                (
                    "dropout_share > 0.2",
                    "warning",
                    "[dropout_share percent] drop out"
                    ~ by_horizon
                    ~ ". Train with label_weight, and see with atrisk.dropout_sensitivity how far the answer could move.",
                ),
                ("true", "passed", "[n_dropouts] spells drop out" ~ by_horizon ~ "."),
            ],
        },
        {
            "signature": "horizon_inside_inactivity_gap",
            "statistic": "inactivity_gap",
            "verdicts": [
                (
                    "inactivity_gap is null",
                    "skipped",
                    "The event of this study is not inactivity.",
                ),
                (
                    "false" if horizon else "true",
                    "skipped",
                    "Pass a horizon to compare it with the inactivity gap.",
                ),
                (
                    until ~ " >= inactivity_gap",
                    "passed",
                    "The horizon is no shorter than the inactivity gap of [inactivity_gap].",
                ),
                (
                    "n_events = 0 and n_from_first_activity > 0",
                    "error",
                    "The horizon is shorter than the inactivity gap of [inactivity_gap], so every label is 0 by definition. Use a longer horizon, or build atrisk.landmarks on this study.",
                ),
                (
                    "true",
                    "warning",
                    "The horizon is shorter than the inactivity gap of [inactivity_gap], so anyone recently active cannot lapse in time. Use a longer horizon, or judge a model against one that knows only days_inactive.",
                ),
            ],
        },
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
