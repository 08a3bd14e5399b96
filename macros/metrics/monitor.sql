{% macro monitor(spells, scores, group_by=[], weights_by=[]) %}
    {% set metric = atrisk._metric(
        "monitor",
        kwargs,
        dict(spells=spells, scores=scores, group_by=group_by, weights_by=weights_by),
        ["scored_on", "model", "horizon", "status", "n_scored"]
        + atrisk._evaluation_columns()
        + [
            "n_expected",
            "observed_over_expected",
            "observed_over_expected_lower",
            "observed_over_expected_upper",
        ],
        {"scores": "relation"},
    ) %}
    {% if metric %}
        {{ atrisk._laid_out(atrisk._monitor_query(metric, spells, scores)) }}
    {% endif %}
{% endmacro %}

{% macro _monitor_query(metric, spells, scores) %}
    {% set keys = ["scored_on", "model", "horizon"] %}
    {# The restarted spells already hold the user's columns under their working names. #}
    {% set restarted = dict(
        metric,
        spells="restarted",
        predictions="dated_scores",
        groups=dict(metric.groups, read=", " ~ metric.groups.list),
        strata=dict(metric.strata, read=", " ~ metric.strata.list),
        prediction_keys=keys,
        cell_keys=metric.groups.aliases + keys,
    ) %}
    {% set ratio_term = "weight / nullif(total_weight * mean_risk, 0) * (is_event - risk * event_rate / nullif(mean_risk, 0))" %}
    select {{ metric.output }}
    from
        (
            with
                stored_scores as (
                    select
                        {{ atrisk._as_text("spell_id") }} as score_id,
                        {{ atrisk._date("scored_on") }} as scored_on,
                        model,
                        horizon,
                        risk
                    from {{ scores }}
                ),

                source_spells as (
                    {# Spark's planning time grows with the columns carried. #}
                    select
                        spell_id,
                        subject_id,
                        origin_at,
                        exit_at,
                        entry,
                        duration,
                        followup,
                        exit_type,
                        excluded,
                        unit,
                        timezone,
                        anchor_at,
                        entry_at,
                        followup_at,
                        origin_utc,
                        repeats,
                        stands_for,
                        exit_known_on,
                        spell_piece {{ metric.groups.read }} {{ metric.strata.read }}
                    from {{ spells }}
                    where
                        excluded is null
                        and exit_type <> 'cut'
                        and {{ atrisk._require_dates("monitor") }}
                ),

                dated_scores as (
                    select *, score_id || '@' || {{ atrisk._iso_date("scored_on") }} as spell_id
                    from stored_scores
                ),

                scorings as (
                    select distinct
                        spell_id as scoring_id,
                        {{ atrisk._without_day("score_id", "scored_on") }} as scored_id,
                        scored_on
                    from dated_scores
                ),

                restarted as (
                    {{
                        atrisk._analysed_apart(
                            atrisk._restarted_at_scorings(
                                "source_spells",
                                "scorings",
                                metric.groups.aliases + metric.strata.aliases,
                            )
                        )
                    }}
                ),

                compared as (
                    select *, {{ atrisk._ratio("event_rate", "mean_risk") }} as ratio
                    from ({{ atrisk._evaluation(restarted, {"ratio": ratio_term}) }}) as evaluation
                ),

                -- The limits are those of a Poisson count that is as precise as the ratio.
                scaled as (
                    select
                        *,
                        case
                            when ratio_se > 1e-9 and ratio > 0
                            then ratio_se * ratio_se / ratio
                            when ratio is not null
                            then 1 / (effective_n * mean_risk)
                        end as ratio_per_event
                    from compared
                ),

                counted as (select *, ratio / ratio_per_event as effective_events from scaled)

                {% set waiting = "n = 0 and n_immature > 0" %}
            select
                {{ restarted.cell_keys | join(", ") }},
                case
                    when brier is not null
                    then 'evaluated'
                    when {{ waiting }}
                    then 'not yet known'
                    else 'not estimable'
                end as status,
                n_matched as n_scored,
                {% for column in atrisk._evaluation_columns() if column not in ("mean_risk", "note") %}
                    {{ column }},
                {% endfor %}
                coalesce(mean_risk, mean_immature_risk) as mean_risk,
                case
                    when n > 0 then n * mean_risk else n_immature * mean_immature_risk
                end as n_expected,
                ratio as observed_over_expected,
                case
                    when n_event = 0
                    then 0 * ratio
                    else {{ atrisk._count_limit("effective_events", "-") }} * ratio_per_event
                end as observed_over_expected_lower,
                {{ atrisk._count_limit("effective_events", "+") }}
                * ratio_per_event as observed_over_expected_upper,
                {{
                    atrisk._note(
                        [
                            "case when "
                            ~ waiting
                            ~ " then 'The outcomes are not yet known.' end",
                            "note",
                        ]
                    )
                }} as note
            from counted
        ) as monitor
        {{ atrisk._ordered(metric.groups, keys) }}
{% endmacro %}

{# A 95% Jeffreys limit of a Poisson count, by Wilson and Hilferty's cube. `sign` is "-" or "+". #}
{% macro _count_limit(count, sign) -%}
    {% set shape = "(" ~ count ~ " + 0.5)" -%}
    {{ shape }} * power(
        greatest(
            1 - 1 / (9 * {{ shape }}) {{ sign }} {{ atrisk._z() }} / (3 * sqrt({{ shape }})), 0
        ),
        3
    )
{%- endmacro %}
