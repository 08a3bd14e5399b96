{% macro episodes(spells, every=none, changes=none, id=none, at=none) %}
    {% if atrisk._valid_arguments(
        "episodes",
        kwargs,
        {
            "spells": (spells, "relation"),
            "every": (every, "interval?"),
            "changes": (changes, "relation?"),
            "id": (id, "expression" if changes is not none else "expression?"),
            "at": (at, "expression" if changes is not none else "expression?"),
        },
    ) %}
        {{ atrisk._laid_out(atrisk._episodes_query(spells, every, changes, id, at)) }}
    {% endif %}
{% endmacro %}

{% macro _episodes_query(spells, every, changes, id, at) %}
    {% if every is none and changes is none %}
        {% do atrisk._refuse(
            "episodes",
            "nothing says where to cut. Pass `every`, or `changes` with its `id` and `at`.",
        ) %}
    {% endif %}
    {% set clock = "spell_id, unit, origin_at, anchor_at" %}
    {% set by_date = "origin_at is not null and unit <> 'hour'" %}
    {% set changed = [
        "spell_id",
        "exit_at",
        "entry",
        "duration",
        "exit_type",
        "cause",
        "excluded",
        "entry_at",
        "reference_utc",
        "exit_known_on",
        "spell_piece",
        "whole_duration",
        "whole_exit_type",
    ] %}
    select *
    from
        (
            with
                source_spells as (select * from {{ spells }}),

                usable as (
                    select {{ atrisk._spell_column_names() | join(", ") }}
                    from source_spells
                    where
                        excluded is null
                        and {{
                            atrisk._require_whole_spells(
                                "episodes", "Pass `every` and `changes` in one call."
                            )
                        }}
                ),

                {% if every %}
                    steps as ({{ atrisk._steps_of("usable", atrisk._interval(every), by_date) }}),
                {% endif %}

                {% if changes is not none %}
                    given_changes as (
                        select {{ atrisk._id_key(id) }} as owner, {{ at }} as change_given
                        from {{ changes }} {{ atrisk._id_type_of("subject_id", "usable", "owner") }}
                    ),

                    owned as (
                        select
                            {{ clock }},
                            origin_utc,
                            timezone,
                            {{ atrisk._id_key("subject_id") }} as own_key
                        from usable {{ atrisk._id_type_of("owner", "given_changes", "own_key") }}
                    ),

                    matched as (select * from owned inner join given_changes on own_key = owner),

                    -- In a study without dates, a change is at a time on its clock.
                    changed as (
                        select
                            {{ clock }},
                            case
                                when {{ by_date }} then {{ atrisk._date("change_at") }}
                            end as cut_at,
                            case
                                when origin_at is null
                                then {{ atrisk._as_number("change_given") }}
                                when unit = 'hour'
                                then
                                    {{
                                        atrisk._double(
                                            atrisk._micros(
                                                atrisk._latest_utc("change", "timezone")
                                            )
                                            ~ " + case change_kind when 'date' then 1 else 0 end - "
                                            ~ atrisk._micros("origin_utc")
                                        )
                                    }} / 3600000000
                            end as cut_time
                        from
                            (
                                {{
                                    atrisk._read_times(
                                        "matched", ["change"], "timezone", ["change"]
                                    )
                                }}
                            ) as read_changes
                        where
                            {{
                                atrisk._stop_if(
                                    "change_kind is not null and case when origin_at is null then "
                                    ~ atrisk._as_number("change_given")
                                    ~ " is null else change_at is null end",
                                    "atrisk.episodes: a value of `at` cannot be read. Pass times, or for a study without dates numbers in its unit.",
                                )
                            }}
                            <> 1
                    ),
                {% endif %}

                cuts as (
                    {% for name in (["steps"] if every else []) + (
                        ["changed"] if changes is not none else []
                    ) %}
                        {{ "union all" if not loop.first }}
                        select {{ clock }}, cut_at, cut_time, cast(null as bigint) as cut_micros
                        from {{ name }}
                    {% endfor %}
                ),

                -- Where each piece starts. What happens at a cut belongs to the piece before it.
                starts as (
                    select spell_id as cut_id, start_time, max(cut_at) as cut_on
                    from
                        (
                            select spell_id, coalesce(cut_time, cut_elapsed) as start_time, cut_at
                            from ({{ atrisk._elapsed("cuts", ["cut"]) }}) as measured
                            union all
                            select spell_id, entry, null
                            from usable
                        ) as candidates
                    group by spell_id, start_time
                ),

                {% set instant = atrisk._from_micros(
                    atrisk._micros("origin_utc")
                    ~ " + "
                    ~ atrisk._hours_in_micros("start_time")
                ) %}
                timed as (
                    select
                        usable.*,
                        start_time,
                        start_time > entry and start_time = duration as is_empty,
                        case
                            when start_time = entry
                            then entry_at
                            when unit = 'hour'
                            then {{ atrisk._to_local(instant, "timezone") }}
                            else {{ atrisk._timestamp("cut_on") }}
                        end as start_at,
                        case
                            when start_time = 0 and (cut_on is null or duration = 0)
                            then reference_utc
                            when unit = 'hour'
                            then {{ instant }}
                            else
                                {{
                                    atrisk._to_utc(
                                        atrisk._end_of_day(
                                            "coalesce(cut_on, " ~ atrisk._date("entry_at") ~ ")"
                                        ),
                                        "timezone",
                                    )
                                }}
                        end as start_utc
                    from usable
                    inner join starts on spell_id = cut_id
                    where
                        start_time = entry
                        or (
                            start_time > entry
                            and (
                                start_time < duration
                                or (
                                    start_time = duration
                                    and exit_type in ('dropout', 'administrative')
                                )
                            )
                        )
                ),

                {% set in_order = "over (partition by spell_id order by start_time)" %}
                ordered as (
                    select
                        *,
                        cast(row_number() {{ in_order }} as int) as place,
                        lead(case when not is_empty then start_time end) {{ in_order }} as end_time,
                        lead(start_at) {{ in_order }} as end_at
                    from timed
                ),

                -- A spell that is censored at a cut was last seen after it. A piece of no length
                -- holds that state.
                pieces as (
                    select
                        spell_id as source_id,
                        {{ atrisk._as_text("spell_id") }} || case
                            when place > 1 then '/' || {{ atrisk._as_text("place") }} else ''
                        end as spell_id,
                        start_time as entry,
                        start_at as entry_at,
                        start_utc as reference_utc,
                        case when end_time is null then exit_at else end_at end as exit_at,
                        case when not is_empty then coalesce(end_time, duration) end as duration,
                        case
                            when end_time is not null then 'cut' when not is_empty then exit_type
                        end as exit_type,
                        case when end_time is null then cause end as cause,
                        case when is_empty then 'never_at_risk' end as excluded,
                        case when end_time is null then exit_known_on end as exit_known_on,
                        place as spell_piece,
                        duration as whole_duration,
                        exit_type as whole_exit_type
                    from ordered
                )

                {{ atrisk._restated("source_spells", "pieces", changed, [], "_whole_") }}
        ) as spells
{% endmacro %}

{# The cuts at each `step` from the origin: dates (cut_at) where `by_date`, and otherwise times on the clock (cut_time). #}
{% macro _steps_of(spells, step, by_date) %}
    {% set days = atrisk._unit_days() %}
    {% set origin_on = atrisk._date("origin_at") %}
    with
        sized as (
            select
                *,
                {{ atrisk._double(step.count) }} * case
                    unit
                    {% for unit, length in days.items() %}
                        when '{{ unit }}'
                        then {{ atrisk._double("'" ~ days[step.unit] / length ~ "'") }}
                    {% endfor %}
                end as step_size
            from {{ spells }}
            {% if step.unit == "hour" %}
                where
                    {{
                        atrisk._stop_if(
                            by_date,
                            "atrisk.episodes: this study counts whole days, so `every` cannot be in hours.",
                        )
                    }}
                    <> 1
            {% endif %}
        ),

        bounded as (
            select *
            from sized
            where
                {{
                    atrisk._within_row_limit(
                        "episodes",
                        "sized",
                        "(duration - entry) / step_size + 1",
                        "Use a longer `every`.",
                    )
                }}
        ),

        numbered as (
            {{
                atrisk._with_series(
                    "bounded",
                    "cast(greatest(1, floor(entry / step_size) - 1) as bigint)",
                    "cast(floor(duration / step_size) + 1 as bigint)",
                    "step",
                )
            }}
        )

    select
        spell_id,
        unit,
        origin_at,
        anchor_at,
        case
            when {{ by_date }}
            then
                {% if step.months %}
                    {% set anchor = atrisk._month_anchor(origin_on) %}
                    {% set anchor = (
                        "case when unit in ('month', 'year') then anchor_at else "
                        ~ anchor
                        ~ " end"
                    ) %}
                    {{
                        atrisk._date(
                            atrisk._add_months(
                                anchor,
                                atrisk._month_boundaries(anchor, origin_on)
                                ~ " + step * "
                                ~ step.months,
                            )
                        )
                    }}
                {% else %} {{ atrisk._add_days(origin_on, "step * " ~ step.days) }}
                {% endif %}
        end as cut_at,
        case when not ({{ by_date }}) then step * step_size end as cut_time
    from numbered
{% endmacro %}
