{% macro feed_coverage(spells, source, at, gap, where=none) %}
    {% if atrisk._valid_arguments(
        "feed_coverage",
        kwargs,
        {
            "spells": (spells, "relation"),
            "source": (source, "relation"),
            "at": (at, "expression"),
            "gap": (gap, "calendar interval"),
            "where": (where, "expression?"),
        },
    ) %}
        {{ atrisk._laid_out(atrisk._feed_coverage_query(spells, source, at, gap, where)) }}
    {% endif %}
{% endmacro %}

{% macro _feed_coverage_query(spells, source, at, gap, where) %}
    select *
    from
        (
            with
                given_source as (
                    select {{ at }} as happened_given from {{ source }} where {{ where or "true" }}
                ),

                study_zone as (
                    select coalesce(max(timezone), 'UTC') as timezone, max(as_of) as as_of
                    from {{ spells }}
                    where {{ atrisk._require_dates("feed_coverage") }}
                ),

                dated as (
                    {{
                        atrisk._source_times(
                            "feed_coverage",
                            "source",
                            "given_source",
                            {"happened": "at"},
                            "study_zone",
                        )
                    }}
                ),

                -- One row misdated into the future must not hide a stall.
                newest as (
                    select max(happened_on) as newest_on
                    from
                        (
                            select
                                {{ atrisk._date(atrisk._to_local("happened_latest", "timezone")) }}
                                as happened_on,
                                as_of
                            from dated
                        ) as days
                    where happened_on <= as_of
                ),

                judged as (
                    select
                        as_of,
                        newest_on,
                        {{ atrisk._days_between("newest_on", "as_of") }} as days_behind,
                        coalesce(
                            {{ atrisk._add_interval("newest_on", atrisk._interval(gap)) }} < as_of,
                            as_of is not null
                        ) as failed
                    from study_zone
                    cross join newest
                )

            select
                *,
                case
                    when as_of is null
                    then 'The study has no rows.'
                    when newest_on is null
                    then
                        'The source has no row up to as_of, '
                        || {{ atrisk._as_text("as_of") }}
                        || '. Load it before you build the study.'
                    else
                        'The newest row up to as_of, '
                        || {{ atrisk._as_text("as_of") }}
                        || ', is from '
                        || {{ atrisk._as_text("newest_on") }}
                        || case
                            when failed
                            then
                                '. The silence since then would be read as real. Repair the feed, or move as_of back.'
                            else '.'
                        end
                end as message
            from judged
        ) as coverage
{% endmacro %}
