{% macro spells_from_events(
    origins,
    events,
    id,
    subject,
    origin,
    event,
    as_of,
    unit="day",
    event_subject=none,
    where=none,
    competing={},
    dropout=none,
    same_day="keep",
    timezone="UTC",
    keep=[]
) %}
    {% if atrisk._valid_arguments(
        "spells_from_events",
        kwargs,
        {
            "origins": (origins, "relation"),
            "events": (events, "relation"),
            "id": (id, "expression"),
            "subject": (subject, "expression"),
            "origin": (origin, "expression"),
            "event": (event, "expression"),
            "as_of": (as_of, "date"),
            "unit": (unit, "unit"),
            "event_subject": (event_subject, "expression?"),
            "where": (where, "expression?"),
            "competing": (competing, "causes"),
            "dropout": (dropout, "expression?"),
            "same_day": (same_day, ["keep", "exclude"]),
            "timezone": (timezone, "timezone"),
            "keep": (keep, "columns"),
        },
    ) %}
        {% set kept = atrisk._kept("spells_from_events", keep, atrisk._spell_column_names()) %}
        {% set exits, zone = atrisk._exits(competing, dropout), atrisk._text(timezone) %}
        select *
        from
            (
                with
                    given_origins as (
                        select
                            {{ id }} as spell_id,
                            {{ subject }} as subject_id,
                            {{ atrisk._date_argument(as_of) }} as as_of_given,
                            {{ origin }} as origin_given
                            {%- if dropout %}, {{ dropout }} as dropout_given{% endif %}
                            {{ atrisk._competing_given(competing) }} {{ kept.read }}
                        from {{ origins }}
                    ),

                    given_events as (
                        select
                            {{ event_subject or subject }} as subject_id, {{ event }} as event_given
                        from {{ events }}
                        where {{ where or "true" }}
                    ),

                    origin_times as (
                        select *, {{ atrisk._latest_utc("origin", zone) }} as origin_ends_utc
                        from
                            (
                                {{
                                    atrisk._read_times(
                                        "given_origins",
                                        ["as_of", "origin"] + exits[1:] | map("first") | list,
                                        zone,
                                    )
                                }}
                            ) as read_origins
                    ),

                    event_times as ({{ atrisk._read_times("given_events", ["event"], zone) }}),

                    timeline as (
                        select
                            subject_id,
                            event_utc as moment,
                            1 as is_event,
                            case
                                when {{ atrisk._unreadable("event") }} then 1 else 0
                            end as unreadable
                        from event_times
                        where event_kind is not null
                        union all
                        select distinct subject_id, origin_ends_utc, 0, 0
                        from origin_times
                    ),

                    {# Read backwards in time, with an origin ahead of the events at its own instant. #}
                    next_events as (
                        select
                            subject_id as next_subject_id,
                            moment,
                            is_event,
                            min(
                                case when is_event = 1 then moment end
                            ) {{ atrisk._so_far(["subject_id"], "moment desc, is_event") }}
                            as event_utc,
                            max(unreadable) over (partition by subject_id) as unreadable
                        from timeline
                    ),

                    times as (
                        select
                            origin_times.*,
                            event_utc,
                            {{ atrisk._to_local("event_utc", zone) }} as event_at,
                            case when event_utc is not null then 'zoned' end as event_kind,
                            case when unreadable = 1 then 'unreadable_time' end as problem
                        from origin_times
                        left join
                            next_events
                            on subject_id = next_subject_id
                            and origin_ends_utc = moment
                            and is_event = 0
                    ),

                    study as (
                        {{
                            atrisk._dated_spells(
                                "times", exits, [], unit, timezone, same_day, true, kept
                            )
                        }}
                    )

                select *
                from study
            ) as spells
    {% endif %}
{% endmacro %}
