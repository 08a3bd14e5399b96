{# The usable spells, with `columns` (from `_kept`) of the feature model if there is one, and else their own. #}
{% macro _spells_with_columns(spells, features, columns) -%}
    {% set own = (
        "spell_id, subject_id, entry, duration, followup, exit_type, as_of, coalesce("
        ~ atrisk._is_landmark()
        ~ ", false) as is_landmark"
    ) -%}
    {% if features is none %}
        select {{ own }} {{ columns.read }} from {{ spells }} where {{ atrisk._is_usable() }}
    {% else %}
        select *
        from (select {{ own }} from {{ spells }} where {{ atrisk._is_usable() }}) as usable_spells
        inner join
            (select spell_id {{ columns.read }} from {{ features }}) as feature_columns using (
                spell_id
            )
    {% endif %}
{%- endmacro %}

{# What the values of the columns suggest. Kept columns may not be features, so they only warn. Columns that only count or date a source's rows cannot be overwritten. #}
{% macro _column_checks(spells, horizon, features, sources, columns, accept) %}
    {% set signatures = [
        "feature_stands_in_for_time",
        "feature_measured_after_event",
        "feature_updated_in_place",
    ] %}
    {% if not columns %}
        {{ return(atrisk._skipped(signatures, "Pass features to check them.")) }}
    {% endif %}
    {% set kept, groups = atrisk._kept("study_checks", columns), atrisk._groups(
        "study_checks", []
    ) %}
    {% set from_times, from_sources = [0], [0] %}
    {% for column in kept.names %}
        {% set name, number = column | trim('"`') | lower, loop.index %}
        {% for source in sources if name.startswith(source | lower ~ "_") %}
            {% do from_sources.append(number) %}
            {% if modules.re.match(
                "(count_(prev_)?[0-9]+[a-z]+|count_all|days_since_last)$",
                name[source | length + 1 :],
            ) %}
                {% do from_times.append(number) %}
            {% endif %}
        {% endfor %}
        {% if name in ("tenure", "days_inactive") %} {% do from_times.append(-number) %} {% endif %}
    {% endfor %}
    {% set times = from_times | join(", ") %}
    {% set is_timed = (
        "(feature in (" ~ times ~ ") or of_landmarks and -feature in (" ~ times ~ "))"
    ) %}
    {% set facts %}
        with
            timed as (
                select
                    subject_id,
                    as_of as as_of_on,
                    coalesce(followup, 0) as age,
                    case when exit_type = 'event' then 1 else 0 end as hit,
                    case when exit_type = 'event' then duration else 0 end as wait,
                    0 as label_value,
 not is_landmark or duration = max(case when is_landmark then duration end) over (partition by subject_id) as is_first,
                    entry, duration, followup, exit_type
                    {{ groups.read }} {{ kept.carry }}
                from ({{ atrisk._spells_with_columns(spells, features, kept) }}) as with_columns
            ),

            flagged as ({{ atrisk._feature_flags("timed", kept, true, groups) }}),

            overwriting as ({{ atrisk._overwriting_signs("timed", kept, horizon) }}),

            judged as (
                select
                    flagged.feature,
                    stand_in,
                    stands_in and not (of_landmarks and -flagged.feature in ({{ times }})) as stands_in,
                    {{ atrisk._greatest(["separation", "foresight"]) }} as separation,
                    coalesce(leaks or stops or separates or follows_duration, false) as suspect,
                    coalesce(
                        (leaks and separation >= 0.95) or (follows_duration and {{ atrisk._greatest(["separation", "foresight"]) }} >= 0.9),
                        false
                    ) as gives_away,
                    overwritten,
                    carried_share,
                    of_landmarks
                from flagged
                left join overwriting on flagged.feature = overwriting.feature
                cross join (select count(*) > 0 as of_landmarks from {{ spells }} where {{ atrisk._is_landmark() }}) as kind
            )

        select
            count(*) as n_scanned_columns,
            max(stand_in) as strongest_stand_in,
            max(separation) as strongest_separation,
            max(case when suspect and not {{ is_timed }} then separation end) as suspect_separation,
            max(case when overwritten then carried_share end) as strongest_overwriting,
            count(carried_share) as n_comparable_columns,
            {% for name, signature, condition in [
                ("stand_ins", 0, "stands_in"),
                ("suspects", 1, "suspect and not " ~ is_timed),
                ("giveaways", 1, "gives_away and not " ~ is_timed),
                ("overwritten", 2, "overwritten and not " ~ is_timed),
            ] %}
                {{ atrisk._columns_found(name, condition, kept.names, accept.get(signatures[signature])) }},
            {% endfor %}
            count(case when stands_in and feature not in ({{ from_sources | join(", ") }}) then 1 end) as n_unsourced_stand_ins
        from judged
    {% endset %}
    {% set unscanned = (
        "n_scanned_columns = 0",
        "skipped",
        "There are too few rows, or no column varies.",
    ) %}
    {% set stand_in = "Observation time can be read from [stand_ins text] (correlation up to [strongest_stand_in percent]), so new rows will have values unlike those in training. " %}
    {% set remedy = "Take each from a log or a snapshot, as it stood at the reference time, or leave it out. If it was known then, accept the finding in the study's meta.atrisk_accept." %}
    {% set findings = [
        {
            "signature": signatures[0],
            "statistic": "strongest_stand_in",
            "accepted": "stand_ins_accepted",
            "verdicts": [
                unscanned,
                (
                    "strongest_stand_in is null",
                    "skipped",
                    "The study has no follow-up times, or they are all the same.",
                ),
                (
                    "stand_ins is not null and n_unsourced_stand_ins = 0",
                    "warning",
                    stand_in
                    ~ "That is no leak: the values change over the calendar, as with a price rise or a total over all time. Use a ratio or a limited window, refit often, or accept the finding in the study's meta.atrisk_accept.",
                ),
                (
                    "stand_ins is not null",
                    "warning",
                    stand_in
                    ~ "If a column was measured at the extract, take it as of the reference time. If it only changes over the calendar, accept the finding in the study's meta.atrisk_accept.",
                ),
                ("true", "passed", "No column stands in for observation time."),
            ],
        },
        {
            "signature": signatures[1],
            "statistic": "coalesce(suspect_separation, strongest_separation)",
            "accepted": "suspects_accepted",
            "verdicts": [
                unscanned,
                (
                    "giveaways is not null" if features else "false",
                    "error",
                    "The values of [giveaways text] all but give the outcome away, as values measured after the event do (AUC up to [suspect_separation percent]). "
                    ~ remedy,
                ),
                (
                    "suspects is not null",
                    "warning",
                    "The values of [suspects text] may have been measured after the event (AUC up to [suspect_separation percent]). "
                    ~ remedy,
                ),
                ("true", "passed", "No column looks measured after the event."),
            ],
        },
        {
            "signature": signatures[2],
            "statistic": "strongest_overwriting",
            "accepted": "overwritten_accepted",
            "verdicts": [
                unscanned,
                (
                    "n_comparable_columns = 0",
                    "skipped",
                    "This needs follow-up times that differ, and 30 events.",
                ),
                (
                    "overwritten is not null",
                    "warning",
                    "The values of [overwritten text] may have been updated after the reference time: they go with the event, and they change from old spells to new ones as they would if the event had set them. A backtest will then flatter the model. "
                    ~ remedy,
                ),
                ("true", "passed", "No column looks updated in place."),
            ],
        },
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
