{% macro monitor(spells, scores, group_by=[], weights_by=[]) %}
    {% set metric = atrisk._metric(
        "monitor",
        kwargs,
        dict(spells=spells, scores=scores, group_by=group_by, weights_by=weights_by),
        ["scored_on", "model", "horizon", "status", "n_scored"]
        + atrisk._evaluation_columns(),
        {"scores": "relation"},
    ) %}
    {% if metric %}
        {% set keys = ["scored_on", "model", "horizon"] %}
        {# The restarted spells already hold the user's columns under their working names. #}
        {% set restarted = dict(
            metric,
            spells="restarted",
            predictions="dated_scores",
            mature_only=true,
            groups=dict(metric.groups, read=", " ~ metric.groups.list),
            strata=dict(metric.strata, read=", " ~ metric.strata.list),
            prediction_keys=keys,
            cell_keys=metric.groups.aliases + keys,
        ) %}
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
                        select
                            {{ atrisk._spell_column_names() | join(", ") }} {{ metric.groups.read }} {{ metric.strata.read }}
                        from {{ spells }}
                        where excluded is null and {{ atrisk._require_dates("monitor") }}
                    ),

                    dated_scores as (
                        select *, score_id || '@' || {{ atrisk._as_text("scored_on") }} as spell_id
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
                            atrisk._restarted_at_scorings(
                                "source_spells",
                                "scorings",
                                metric.groups.aliases + metric.strata.aliases,
                            )
                        }}
                    )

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
                from ({{ atrisk._evaluation(restarted) }}) as evaluation
            ) as monitor
            {{ atrisk._ordered(metric.groups, keys) }}
    {% endif %}
{% endmacro %}
