{% macro _leak_checks(spells, features, sources) %}
    {% if not sources %}
        {{
            return(
                atrisk._skipped(
                    ["feature_after_reference", "feature_not_before_event"],
                    "Pass a feature model and its sources to check them.",
                )
            )
        }}
    {% endif %}
    {% set sightings = [] %}
    {% for source in sources %}
        {% do sightings.append(atrisk._last_seen_name(source)) %}
    {% endfor %}
    {% set latest = atrisk._greatest(sightings) %}
    {% set facts %}
        with
            suspects as (
                select *
                from
                    (
                        select
                            spell_id,
                            case when exit_type in ('event', 'competing') and (cause <> 'ended' or term_end_at is null) then
                                case when exit_known_on > {{ atrisk._date("exit_at") }} then {{ atrisk._timestamp("exit_known_on") }} else exit_at end
                            end as event_at,
                            {# In the hour that clocks repeat, an earlier instant can read as a later time. #}
                            case
                                when timezone = 'UTC' then reference_utc
                                else greatest(
                                    {{ atrisk._to_local("reference_utc", "timezone") }},
                                    {{ atrisk._shifted(atrisk._to_local(atrisk._shifted("reference_utc", -1, "hour"), "timezone"), 1, "hour") }}
                                )
                            end as reference_at
                        from {{ spells }}
                        where {{ atrisk._is_usable() }}
                    ) as references_and_events
                inner join
                    (
                        select spell_id {% for name in sightings %}, {{ name }}{% endfor %}
                        from {{ features }} where {{ latest }} is not null ) as sightings using (spell_id)
                where {{ latest }} > reference_at or {{ latest }} >= event_at
            )

        select
            {% for name, test in {"late": "> reference_at", "unproven": ">= event_at"}.items() %}
                {{ atrisk._sum_if(latest ~ " " ~ test) }} as n_{{ name }},
                {% set named = [] %}
            {% for source in sources %}
                {% do named.append("max(case when " ~ sightings[loop.index0] ~ " " ~ test ~ " then " ~ atrisk._text(source) ~ " end)") %}
            {% endfor %}
            {{ atrisk._joined(", ", named) }} as {{ name }}_sources {{ "," if not loop.last }}
            {% endfor %}
        from suspects
    {% endset %}
    {% set findings = [
        {
            "signature": "feature_after_reference",
            "statistic": "n_late",
            "verdicts": [
                (
                    "n_late > 0",
                    "error",
                    "The features of [n_late] spells used rows of [late_sources text] from after the reference time. Rebuild the feature model from this study, with atrisk.features_as_of.",
                ),
                (
                    "true",
                    "passed",
                    "No feature used a row from after its reference time.",
                ),
            ],
        },
        {
            "signature": "feature_not_before_event",
            "statistic": "n_unproven",
            "verdicts": [
                (
                    "n_unproven > 0",
                    "error",
                    "For [n_unproven] spells, a row of [unproven_sources text] fed the features and cannot be shown to precede the event, so it may give the outcome away. Pass same_day='exclude' to atrisk.spells, give both times as timestamps, or give the source a lag.",
                ),
                ("true", "passed", "Every row that fed a feature precedes the event."),
            ],
        },
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
