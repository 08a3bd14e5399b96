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
    keep=[],
    same_day_event=none,
    event_id=none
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
            "same_day_event": (
                same_day_event,
                "boolean?" if same_day_event is not string else "expression",
            ),
            "event_id": (event_id, "expression?"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._spells_from_events_query(
                    origins,
                    events,
                    id,
                    subject,
                    origin,
                    event,
                    as_of,
                    unit,
                    event_subject,
                    where,
                    competing,
                    dropout,
                    same_day,
                    timezone,
                    keep,
                    same_day_event,
                    event_id,
                )
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _spells_from_events_query(
    origins,
    events,
    id,
    subject,
    origin,
    event,
    as_of,
    unit,
    event_subject,
    where,
    competing,
    dropout,
    same_day,
    timezone,
    keep,
    same_day_event,
    event_id
) %}
    {% set kept = atrisk._kept("spells_from_events", keep, atrisk._spell_column_names()) %}
    {% set exits, zone = atrisk._exits(competing, dropout), atrisk._text(timezone) %}
    {% set own_id = event_id or (id if origins | string == events | string else "null") %}
    {% set kept = dict(
        kept,
        carry=kept.carry ~ ", n_unordered",
        restore=kept.restore ~ ", n_unordered as _same_day_events",
    ) %}
    select *
    from
        (
            with
                given_origins as (
                    select
                        {{ id }} as spell_id,
                        {{ subject }} as subject_id,
                        {{ atrisk._id_key(subject) }} as subject_key,
                        {{ atrisk._date_argument(as_of) }} as as_of_given,
                        {{ origin }} as origin_given
                        {%- if dropout %}, {{ dropout }} as dropout_given{% endif %}
                        {{ atrisk._competing_given(competing) }} {{ kept.read }}
                    from
                        {{ origins }}
                        {{ atrisk._id_type_of(event_subject or subject, events, "subject_key") }}
                ),

                given_events as {{ atrisk._inlined() }} (
                    select
                        {{ atrisk._id_key(event_subject or subject) }} as subject_key,
                        {{ event }} as event_given,
                        {{ atrisk._as_text(own_id) }} as event_key,
                        {{
                            (
                                "false"
                                if same_day_event is false
                                else same_day_event if same_day_event is string else "true"
                            )
                        }} as counts_that_day
                    from {{ events }}
                    where
                        {{ where or "true" }}
                        {{ atrisk._id_type_of(subject, origins, "subject_key") }}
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

                event_times as {{ atrisk._inlined() }} (
                    {{ atrisk._read_times("given_events", ["event"], zone) }}
                ),

                timeline as (
                    select
                        subject_key,
                        event_utc as moment,
                        1 as is_event,
                        case when {{ atrisk._unreadable("event") }} then 1 else 0 end as unreadable
                    from event_times
                    where event_kind is not null
                    union all
                    select distinct subject_key, origin_ends_utc, 0, 0
                    from origin_times
                ),

                -- Read backwards in time, with an origin ahead of the events at its own instant.
                next_events as (
                    select
                        subject_key as next_subject_key,
                        moment,
                        is_event,
                        min(
                            case when is_event = 1 then moment end
                        ) {{ atrisk._so_far(["subject_key"], "moment desc, is_event") }}
                        as event_utc,
                        max(unreadable) over (partition by subject_key) as unreadable
                    from timeline
                ),

                origin_days as (
                    select distinct
                        subject_key as day_subject, {{ atrisk._date("origin_at") }} as event_on
                    from origin_times
                ),

                -- Events whose order against an origin on their day may be unknown, in all and
                -- for each row.
                dated_events as (
                    select
                        {{ atrisk._expect("smaller", "origin_days") }}
                        day_subject,
                        event_on,
                        event_key,
                        count(*) as n_events,
                        count(case when event_kind = 'date' then 1 end) as n_dates
                    from event_times
                    inner join
                        origin_days
                        on subject_key = day_subject
                        and {{ atrisk._date("event_at") }} = event_on
                    where
                        counts_that_day
                        and (
                            event_kind = 'date'
                            or (select count(*) from origin_times where origin_kind = 'date') > 0
                        )
                    group by 1, 2, 3
                ),

                event_days as (
                    select day_subject, event_on, sum(n_events) as n_events, sum(n_dates) as n_dates
                    from dated_events
                    group by 1, 2
                ),

                -- A row of the events that is the origin's own is no event for it.
                unordered as (
                    select
                        origin_times.*,
                        case
                            when origin_kind = 'date'
                            then event_days.n_events - coalesce(own.n_events, 0)
                            else event_days.n_dates - coalesce(own.n_dates, 0)
                        end as n_that_day
                    from origin_times
                    left join
                        event_days
                        on subject_key = event_days.day_subject
                        and {{ atrisk._date("origin_at") }} = event_days.event_on
                    left join
                        dated_events as own
                        on subject_key = own.day_subject
                        and {{ atrisk._date("origin_at") }} = own.event_on
                        and {{ atrisk._as_text("spell_id") }} = own.event_key
                ),

                matched as (
                    select
                        unordered.*,
                        cast(
                            {{ "coalesce(n_that_day, 0)" if same_day_event is none else 0 }}
                            as bigint
                        ) as n_unordered,
                        {% if same_day_event %}
                            case when n_that_day > 0 then origin_utc else event_utc end
                        {% else %} event_utc
                        {% endif %} as event_utc,
                        case when unreadable = 1 then 'unreadable_time' end as problem
                    from unordered
                    left join
                        next_events
                        on subject_key = next_subject_key
                        and origin_ends_utc = moment
                        and is_event = 0
                ),

                times as (
                    select
                        *,
                        {{ atrisk._to_local("event_utc", zone) }} as event_at,
                        case when event_utc is not null then 'zoned' end as event_kind
                    from matched
                ),

                own_spells as (
                    {{
                        atrisk._dated_spells(
                            "times", exits, [], unit, timezone, same_day, true, kept
                        )
                    }}
                )

            select *
            from own_spells
        ) as spells
{% endmacro %}
