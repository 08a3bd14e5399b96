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
        "invalid_count",
        "conflicting_rows",
    ] %}
    {% set placeholders = "'0001-01-01', '0001-01-03', '1753-01-01', '1899-12-30', '1899-12-31', '1900-01-01', '1970-01-01'" %}
    {# These follow from the study's own settings, and are no fault in the data. #}
    {% set by_design = (
        "excluded in ('same_day_exit', 'never_at_risk', 'origin_after_observed_until')"
    ) %}
    {% set bad = "excluded <> 'origin_after_as_of' and not " ~ by_design %}
    {% set counts, count = [], " then excluded || ' ' || " ~ atrisk._as_text("n") ~ " end)" %}
    {% for reason in reasons %}
        {% do counts.append("max(case when excluded = '" ~ reason ~ "'" ~ count) %}
    {% endfor %}
    {% do counts.append(
        "max(case when " ~ bad ~ " and excluded not in ('" ~ reasons
        | join("', '") ~ "')" ~ count
    ) %}
    {% set facts %}
        select
            {{ atrisk._sum_if("true", "n") }} as n_rows,
            {{ atrisk._sum_if("excluded is null", "n") }} as n_usable,
            {{ atrisk._sum_if("excluded = 'origin_after_as_of'", "n") }} as n_later,
            {{ atrisk._sum_if(by_design, "n") }} as n_by_design,
            {{ atrisk._sum_if(bad, "n") }} as n_bad,
            {{ atrisk._joined(", ", counts) }} as bad_reasons
        from (select excluded, count(*) as n from {{ spells }} where {{ atrisk._is_first_piece() }} group by excluded) as reasons
    {% endset %}
    {% set facts %}
        select *, {{ atrisk._ratio("n_late_entry", "n_usable") }} as late_share
        from ({{ facts }}) as exclusions
        cross join (
            select max(placeholder) as placeholder, max(n_placeholder) as n_placeholder
            from (
                select {{ atrisk._iso_date(atrisk._date("exit_at")) }} as placeholder, count(*) as n_placeholder
            from {{ spells }}
            where excluded = 'exit_before_origin' and exit_at is not null
            group by 1
            order by 2 desc, 1
            limit 1
            ) as commonest
            where n_placeholder > 2 or placeholder in ({{ placeholders }})
        ) as stand_ins
        cross join (
            select
                count(case when entry > 0 then 1 end) as n_late_entry,
                count(case when entry > 0 and {{ atrisk._days_between(atrisk._date("origin_at"), atrisk._date("entry_at")) }} <= 31 then 1 end) as n_barely_late,
                {{ atrisk._iso_date(atrisk._date("min(origin_at)")) }} as first_origin
            from {{ spells }}
            where {{ atrisk._is_usable() }} and {{ atrisk._is_first_piece() }}
        ) as entries
        cross join (
            select count(case when n_unordered <> '0' then 1 end) as n_same_day
            from ({{ atrisk._with_optional(spells, "_same_day_events", "'0'", atrisk._as_text("_same_day_events") ~ " as n_unordered, excluded") }}) as marked
            where {{ atrisk._is_usable() }}
        ) as same_days
    {% endset %}
    {% set named = "[n_bad] of [n_rows] rows are unusable ([bad_reasons text]). " %}
    {% set findings = [
        {
            "signature": "excluded_rows",
            "statistic": "n_bad",
            "verdicts": [
                (
                    "placeholder is not null",
                    "error",
                    named
                    ~ "[n_placeholder] end on [placeholder text], which looks like a stand-in for no event. Make it NULL with nullif, or in a file with --missing.",
                ),
                (
                    "n_bad > 0",
                    "error",
                    named
                    ~ "Select the spells where excluded is not null, and repair or filter those rows upstream.",
                ),
                (
                    "n_usable = 0",
                    "warning",
                    "The study has no usable spell, and [n_later] rows begin after as_of. Check as_of and the model that the study reads.",
                ),
                (
                    "first_origin in (" ~ placeholders ~ ")",
                    "warning",
                    "The earliest origin is [first_origin text], which looks like a stand-in for an unknown date. If so, make it NULL, or those spells count as very long ones.",
                ),
                (
                    "true",
                    "passed",
                    "[n_usable] spells are usable. [n_later] rows begin after as_of, and [n_by_design] are left out by the settings of the study.",
                ),
            ],
        },
        {
            "signature": "biased_by_exclusions",
            "statistic": atrisk._ratio("n_bad", "n_bad + n_usable"),
            "verdicts": [
                (
                    "n_bad > 0.1 * (n_bad + n_usable) and (n_bad >= 10 or placeholder is not null)",
                    "error",
                    "With [n_bad] of [n_rows] rows unusable, the rest may be unlike the whole, so no rate or model from them can be trusted. Repair those rows, or filter them upstream if that is right.",
                ),
                ("true", "passed", "Too few rows are unusable to distort the rest much."),
            ],
        },
        {
            "signature": "late_entry",
            "statistic": atrisk._ratio("n_late_entry", "n_usable"),
            "verdicts": [
                (
                    "n_late_entry > 0.1 * n_usable and n_barely_late > 0.9 * n_late_entry",
                    "warning",
                    "[late_share percent] of the spells enter late, and so have no label and are not evaluated. Nearly all enter within a month of their origin. If no spell could have ended unseen in that time, leave `entry` out. Otherwise use curves and the hazard model, or start the clock at entry.",
                ),
                (
                    "n_late_entry > 0.1 * n_usable",
                    "warning",
                    "[late_share percent] of the spells enter late, and so have no label and are not evaluated. Curves and the hazard model use them. To label them too, build atrisk.landmarks on this study.",
                ),
                ("true", "passed", "[n_late_entry] spells enter late."),
            ],
        },
        {
            "signature": "same_day_events",
            "statistic": "n_same_day",
            "verdicts": [
                (
                    "n_same_day > 0",
                    "warning",
                    "[n_same_day] spells have an event on the day of their origin, and it is not counted, because dates cannot show which came first. Say which count with same_day_event: true, false or a condition.",
                ),
                (
                    "true",
                    "passed",
                    "No event is left out for falling on the day of its origin.",
                ),
            ],
        },
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
