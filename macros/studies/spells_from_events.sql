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
    {% set own_id = event_id or (id if origins | string == events | string else none) %}
    {% set origin_on = atrisk._date("origin_at") %}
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
                        {% if own_id %} {{ atrisk._as_text(own_id) }} as event_key, {% endif %}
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

                {% set day_before = atrisk._shifted(
                    atrisk._timestamp(origin_on), -1, "microsecond"
                ) %}
                marks as (
                    select distinct
                        subject_key,
                        origin_ends_utc,
                        {{ atrisk._to_utc(day_before, zone) }} as eve_ends_utc
                    from origin_times
                ),

                -- The events, with a mark at each origin (-1) and at the end of the day before it
                -- (1).
                timeline as {{ atrisk._inlined() }} (
                    select
                        subject_key,
                        event_utc as moment,
                        0 as mark,
                        {{ atrisk._timestamp("null") }} as marked_utc,
                        case
                            when not coalesce(counts_that_day, false)
                            then null
                            else event_kind = 'date'
                        end as is_dated
                    from event_times
                    where event_kind is not null
                    union all
                    select
                        subject_key,
                        case when mark = 1 then eve_ends_utc else origin_ends_utc end,
                        mark,
                        origin_ends_utc,
                        null
                    from marks
                    cross join {{ atrisk._each([-1, 1], "mark") }}
                    where origin_ends_utc is not null
                ),

                -- Read backwards in time from the unreadable events, with a mark ahead of the
                -- events at its instant.
                {% set owner, backwards = [
                    "subject_key"
                ], "moment desc nulls first, abs(mark) desc" %}
                {% set so_far = (
                    "over ("
                    ~ atrisk._in_turn(owner, backwards)
                    ~ " rows unbounded preceding)"
                ) %}
                passed as (
                    {% for lane in atrisk._lanes("timeline", "subject_key", numbered=false) %}
                        {{ "union all" if not loop.first }}
                        select
                            subject_key,
                            mark,
                            marked_utc,
                            {{
                                atrisk._least_so_far(
                                    "case when mark = 0 then moment end", "subject_key", so_far
                                )
                            }} as next_utc,
                            {{
                                atrisk._least_so_far(
                                    "case when moment is null then 1 end", "subject_key", so_far
                                )
                            }} as unreadable,
                            count(is_dated) {{ so_far }} as n_events,
                            count(case when is_dated then 1 end) {{ so_far }} as n_dates
                        from {{ atrisk._sorted(lane, owner, backwards) }}
                    {% endfor %}
                ),

                -- The events between the two marks are those whose order against the origin may
                -- be unknown.
                next_events as (
                    select
                        subject_key as next_subject_key,
                        marked_utc,
                        min(case when mark = -1 then next_utc end) as event_utc,
                        min(unreadable) as unreadable,
                        {{ atrisk._sum_of_counts("mark * n_events") }} as n_events,
                        {{ atrisk._sum_of_counts("mark * n_dates") }} as n_dates
                    from passed
                    where mark <> 0
                    group by subject_key, marked_utc
                ),

                {% if own_id %}
                    -- A row of the events that is the origin's own is no event for it.
                    own_rows as (
                        select
                            subject_key as own_subject,
                            {{ atrisk._date("event_at") }} as own_on,
                            event_key,
                            count(*) as n_own_events,
                            count(case when event_kind = 'date' then 1 end) as n_own_dates
                        from event_times
                        where
                            counts_that_day
                            and event_key
                            in (select {{ atrisk._as_text("spell_id") }} from origin_times)
                        group by 1, 2, 3
                    ),
                {% endif %}

                {% set n_that_day %}
                    case
                        when origin_kind = 'date'
                        then n_events {{ "- coalesce(n_own_events, 0)" if own_id }}
                        else n_dates {{ "- coalesce(n_own_dates, 0)" if own_id }}
                    end
                {% endset %}
                matched as (
                    select
                        origin_times.*,
                        cast(
                            {{ "coalesce(" ~ n_that_day ~ ", 0)" if same_day_event is none else 0 }}
                            as bigint
                        ) as n_unordered,
                        {% if same_day_event %}
                            case when {{ n_that_day }} > 0 then origin_utc else event_utc end
                        {% else %} event_utc
                        {% endif %} as event_utc,
                        case when unreadable = 1 then 'unreadable_time' end as problem
                    from origin_times
                    left join
                        next_events
                        on subject_key = next_subject_key
                        and origin_ends_utc = marked_utc
                    {% if own_id %}
                        left join
                            own_rows
                            on subject_key = own_subject
                            and {{ origin_on }} = own_on
                            and {{ atrisk._as_text("spell_id") }} = event_key
                    {% endif %}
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
