{#
    `relation` has (feed, seen_on, due_on, n): the days on which a feed had rows, and the day that it should reach.
    A feed has stalled when it has been silent for two weeks, and for three times the longest of its
    last 50 pauses. Weekends and monthly billing are pauses like any other.
#}
{% macro _silences(relation) -%}
    select *, n_pauses >= 10 and silent_days >= 14 and silent_days > 3 * longest_pause as stalled
    from
        (
            select
                feed,
                max(seen_on) as newest_on,
                {{ atrisk._days_between("max(seen_on)", "max(due_on)") }} as silent_days,
                max(pause) as longest_pause,
                count(pause) as n_pauses,
                {{ atrisk._sum_if("recency <= 10", "n") }} as n_recent
            from
                (
                    select
                        *,
                        row_number() over (partition by feed order by seen_on desc) as recency,
                        {{
                            atrisk._days_between(
                                "lag(seen_on) over (partition by feed order by seen_on)",
                                "seen_on",
                            )
                        }} as pause
                    from {{ relation }}
                    where seen_on is not null
                ) as pauses
            where recency <= 50
            group by feed
        ) as feeds
{%- endmacro %}

{# Silence alone proves nothing, since a hazard may fall to 0. Events must also have been due in it. #}
{% macro _outcome_feed_checks(spells) %}
    {% set origin_on, exit_on = atrisk._date("origin_at"), atrisk._date("exit_at") %}
    {% set facts %}
        with
            outcome_days as (
                select
                    case when active_days is null then 'events' else 'activity' end as feed,
                    case
                        when active_days is null then {{ exit_on }}
                        else {{ atrisk._add_days(origin_on, "nullif(" ~ atrisk._last_part("active_days") ~ ", '')") }}
                    end as seen_on,
                    max(case when coalesce(confirm_days, confirm_months) > 0 then followup_at else as_of end) as due_on,
                    count(*) as n
                from {{ spells }}
                where exit_type = 'event' or active_days is not null
                group by 1, 2
            ),

            silence as ({{ atrisk._silences("outcome_days") }}),

            silent_spans as (
                select
                    {{ atrisk._days_between(origin_on, "newest_on") }} as first_day,
                    {{ atrisk._days_between(origin_on, exit_on) }} as last_day,
                    exit_type,
                    sum(stands_for) as n
                from (
                    {# A spell's landmarks end together, so its first stands for all. #}
                    select min(origin_at) as origin_at, exit_at, exit_type, max(stands_for) as stands_for
                    from {{ spells }}
                    where {{ atrisk._is_observed() }} and exit_type <> 'cut' and (select count(*) from silence where stalled and feed = 'events') > 0
                    group by case when {{ atrisk._is_landmark() }} then {{ atrisk._without_day(atrisk._as_text("spell_id"), origin_on) }} else {{ atrisk._as_text("spell_id") }} end, exit_at, exit_type
                ) as usable
                cross join (select newest_on from silence where stalled and feed = 'events') as stall
                group by 1, 2, 3
            ),

            tenure_days as (
                select tenure_day, sum(n_event) as n_event, sum(n_exit) as n_exit, sum(n_silent) as n_silent
                from
                    (
                        select
                            last_day as tenure_day,
                            case when exit_type = 'event' then n else 0 end as n_event,
                            n as n_exit,
                            case when last_day > first_day then n else 0 end as n_silent
                        from silent_spans
                        union all
                        select first_day, 0, 0, -n from silent_spans where last_day > first_day
                    ) as changes
                group by tenure_day
            ),

            due as (
                select
                    {{ atrisk._ratio("n_event", "sum(n_exit) over (order by tenure_day desc)") }}
                    * sum(n_silent) over (order by tenure_day desc) as n_due
                from tenure_days
            )

        select *
        from
            (
                select
                    max(silent_days) as outcome_silent_days,
                    {{ atrisk._as_text("max(newest_on)") }} as outcome_newest_on,
                    {{ atrisk._sum_if("stalled and feed = 'activity'", "n_recent") }} as n_recently_active
                from silence
            ) as newest
        cross join (select round(sum(n_due)) as n_events_due from due) as expected
    {% endset %}
    {% set findings = [
        {
            "signature": "stale_outcomes",
            "statistic": "outcome_silent_days",
            "verdicts": [
                (
                    "n_recently_active >= 20",
                    "error",
                    "All activity stops on [outcome_newest_on text], [outcome_silent_days] days before as_of, so active subjects are counted as gone. Refresh the source, or set as_of to the last day that it covers.",
                ),
                (
                    "n_events_due >= 20",
                    "error",
                    "Events stop on [outcome_newest_on text], [outcome_silent_days] days before as_of, although about [n_events_due] were due since then. They become false negatives. Refresh the source, or set as_of to the last day that it covers.",
                ),
                (
                    "outcome_silent_days is null",
                    "skipped",
                    "The study has no dated event.",
                ),
                (
                    "true",
                    "passed",
                    "The newest outcome is from [outcome_newest_on text], which is no sign of a stalled source.",
                ),
            ],
        }
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}

{% macro _feature_feed_checks(spells, features, sources) %}
    {% if not sources %}
        {{
            return(
                atrisk._skipped(
                    ["stale_features"], "Pass a feature model and its sources to check them."
                )
            )
        }}
    {% endif %}
    {% set facts %}
        with
            sightings as (
                {% for source in sources %}
                    select {{ loop.index }} as feed, {{ atrisk._date(atrisk._last_seen_name(source)) }} as seen_on, count(*) as n
                    from {{ features }}
                    group by 2 {{ "union all" if not loop.last }}
                {% endfor %}
            ),

            feature_days as (
                select *
                from sightings
                cross join (select {{ atrisk._date("max(origin_at)") }} as due_on from {{ spells }} where {{ atrisk._is_usable() }}) as newest
            )

        select
            max(silent_days) as feature_silent_days,
            max(case when stalled then silent_days end) as stalled_days,
            {{ atrisk._names_where("stalled", "feed", sources) }} as stalled_sources
        from ({{ atrisk._silences("feature_days") }}) as silence
    {% endset %}
    {% set findings = [
        {
            "signature": "stale_features",
            "statistic": "coalesce(stalled_days, feature_silent_days)",
            "verdicts": [
                (
                    "stalled_sources is not null",
                    "warning",
                    "The rows of [stalled_sources text] stop up to [stalled_days] days before the newest spell begins, so recent spells look inactive. Unless a lag explains it, refresh the source.",
                ),
                ("true", "passed", "No feature source has gone silent."),
            ],
        }
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
