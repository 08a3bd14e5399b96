{# Each topic of `study_checks` gives `facts`, a select of one row, and `findings` about them. #}
{% macro _row_checks(spells) %}
    {% set reasons = [
        "missing_as_of",
        "missing_id",
        "duplicate_id",
        "missing_subject",
        "missing_origin",
        "missing_duration",
        "missing_followup",
        "missing_event",
        "unreadable_time",
        "exit_before_origin",
    ] %}
    {# These follow from the study's own settings, and are no fault in the data. #}
    {% set by_design = (
        "excluded in ('same_day_exit', 'never_at_risk', 'origin_after_observed_until')"
    ) %}
    {% set bad = "excluded <> 'origin_after_as_of' and not " ~ by_design %}
    {% set facts %}
        select
            {{ atrisk._sum_if("true", "n") }} as n_rows,
            {{ atrisk._sum_if("excluded is null", "n") }} as n_usable,
            {{ atrisk._sum_if("excluded = 'origin_after_as_of'", "n") }} as n_later,
            {{ atrisk._sum_if(by_design, "n") }} as n_by_design,
            {{ atrisk._sum_if(bad, "n") }} as n_bad,
            concat_ws(
                ', '
                {%- for reason in reasons %}
                    , max(case when excluded = '{{ reason }}' then excluded || ' ' || {{ atrisk._as_text("n") }} end)
                {%- endfor %},
                max(case when {{ bad }} and excluded not in ('{{ reasons | join("', '") }}') then excluded || ' ' || {{ atrisk._as_text("n") }} end)
            ) as bad_reasons
        from (select excluded, count(*) as n from {{ spells }} group by excluded) as reasons
    {% endset %}
    {% set findings = [
        {
            "signature": "excluded_rows",
            "statistic": "n_bad",
            "verdicts": [
                (
                    "n_bad > 0",
                    "error",
                    "[n_bad] of [n_rows] rows are unusable ([bad_reasons text]). Select the spells where excluded is not null, and repair or filter those rows upstream.",
                ),
                (
                    "n_usable = 0",
                    "warning",
                    "The study has no usable spell, and [n_later] rows begin after as_of. Check as_of and the model that the study reads.",
                ),
                (
                    "true",
                    "passed",
                    "[n_usable] spells are usable. [n_later] rows begin after as_of, and [n_by_design] are left out by the settings of the study.",
                ),
            ],
        }
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
