{#
    A log-rank comparison of dropout across each column's levels or fifths. `spread` is the standard
    deviation of their dropout rates beyond chance, relative to the overall rate.
#}
{% macro _dropout_checks(spells, horizon, features, columns, accept) %}
    {% if not columns %}
        {{
            return(
                atrisk._skipped(
                    ["dropout_depends_on_features"], "No column was given to compare dropout by."
                )
            )
        }}
    {% endif %}
    {% set until = atrisk._double(horizon or "1e15") %}
    {% set kept, groups = atrisk._kept("study_checks", columns), atrisk._groups(
        "study_checks", []
    ) %}
    {% set facts %}
        with
            usable as (
                select * {{ groups.read }}
                from ({{ atrisk._spells_with_columns(spells, features, kept) }}) as with_columns
                where (select count(*) from {{ spells }} where exit_type = 'dropout') > 0
            ),

            dropout_curve as (
                select
                    time,
                    sum(case when time < {{ until }} then coalesce({{ atrisk._ratio("n_dropout", "n_censoring_risk") }}, 0) else 0 end) {{ atrisk._so_far(groups.aliases) }} as through,
                    case when time < {{ until }} then coalesce({{ atrisk._ratio("n_dropout", "n_censoring_risk") }}, 0) else 0 end as at_time
                from ({{ atrisk._censoring_curve("usable", groups.aliases, "1") }}) as risk_sets
            ),

            exposures as (
                select
                    as_of,
                    case when exit_type = 'dropout' and duration < {{ until }} then 1 else 0 end as observed,
                    at_exit.through
                    - case when exit_type in ('event', 'competing') then at_exit.at_time else 0 end
                    - case when entry > 0 then at_entry.through else 0 end as expected
                    {{ kept.carry }}
                from usable
                inner join dropout_curve as at_exit on duration = at_exit.time
                inner join dropout_curve as at_entry on entry = at_entry.time
            ),

            fine_bins as (
                select feature, fine_bin, level, count(*) as n, sum(observed) as observed, sum(expected) as expected
                from ({{ atrisk._feature_values("exposures", kept.aliases, "observed, expected", "as_of") }}) as read_features
                group by feature, fine_bin, level
            ),

            bins as (
                select feature, {{ atrisk._double("sum(observed)") }} as observed, sum(expected) as expected
                from ({{ atrisk._ranked_bins("fine_bins", ["feature"], 5) }}) as ranked_bins
                group by feature, coarse_bin, level
            ),

            -- A subject with several spells drops out of them all at once.
            repetition as (
                select {{ atrisk._ratio("count(*)", "count(distinct subject_id)") }} as spells_each
                from usable
                where exit_type = 'dropout' and duration < {{ until }}
            ),

            comparisons as (
                select
                    feature,
                    sum(power(observed - expected, 2) / expected / spells_each) as chi_squared,
                    count(*) - 1 as degrees,
                    sum(expected / spells_each) as n_expected
                from bins
                cross join repetition
                where expected >= 5 * spells_each
                group by feature
            ),

            spreads as (
                select *, {{ atrisk._root("(chi_squared - degrees) / n_expected") }} as spread from comparisons
            )

        select
            max(spread) as dropout_spread,
            {{ atrisk._columns_found("dropout_features", "spread >= 0.2 and " ~ atrisk._beyond_chance("chi_squared", "degrees"), kept.names, accept.get("dropout_depends_on_features")) }}
        from spreads
    {% endset %}
    {% set findings = [
        {
            "signature": "dropout_depends_on_features",
            "statistic": "dropout_spread",
            "accepted": "dropout_features_accepted",
            "verdicts": [
                (
                    "dropout_features is not null",
                    "warning",
                    "The dropout rate varies by up to [dropout_spread percent] with [dropout_features text], which plain weights and curves assume it does not. Name them, cut into a few levels, in weights_by.",
                ),
                (
                    "dropout_spread is null",
                    "passed",
                    "Too few spells drop out for it to depend on a feature.",
                ),
                (
                    "true",
                    "passed",
                    "Dropout does not depend on any of the columns that were compared.",
                ),
            ],
        }
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
