{% macro landmarks(spells, every, start, end=none, align="start") %}
    {% if atrisk._valid_arguments(
        "landmarks",
        kwargs,
        {
            "spells": (spells, "relation"),
            "every": (every, "calendar interval"),
            "start": (start, "date"),
            "end": (end, "date?"),
            "align": (align, ["start", "end"]),
        },
    ) %}
        {{ atrisk._laid_out(atrisk._landmarks_query(spells, every, start, end, align)) }}
    {% endif %}
{% endmacro %}

{% macro _landmarks_query(spells, every, start, end, align) %}
    {% set step = atrisk._interval(every) %}
    {% set changed = [
        "spell_id",
        "origin_at",
        "entry",
        "duration",
        "followup",
        "anchor_at",
        "origin_utc",
        "reference_utc",
        "repeats",
        "active_days",
        "term_duration",
    ] %}
    select *
    from
        (
            with
                source_spells as (select * from {{ spells }}),

                -- The days on which a spell had begun, and its exit was not yet known.
                spans as (
                    select
                        {{ atrisk._spell_column_names() | join(", ") }},
                        {{
                            atrisk._greatest(
                                [
                                    atrisk._date(atrisk._date_argument(start)),
                                    atrisk._date(
                                        "case when from_panel and entry > 0 then entry_at else origin_at end"
                                    ),
                                ]
                            )
                        }}
                        as start_on,
                        {% set aligned = start if align == "start" else end %}
                        {{ (atrisk._date(atrisk._date_argument(aligned)) if aligned else "as_of") }}
                        as aligned_on,
                        {{ atrisk._date("origin_at") }} as first_on,
                        {{
                            atrisk._least(
                                ["coalesce(exit_known_on - 1, as_of)"]
                                + ([atrisk._date(atrisk._date_argument(end))] if end else [])
                            )
                        }}
                        {# As a filter of its own, it could run after the one on last_on, and see no row. #}
                        + {{ atrisk._stop_without_dates("landmarks") }} as last_on
                    from source_spells
                    where
                        excluded is null
                        and {{
                            atrisk._require_whole_spells(
                                "landmarks",
                                "Take landmarks of the study that they were cut from.",
                            )
                        }}
                ),

                active_spans as (
                    select spell_id, start_on, aligned_on, first_on, last_on, active_days
                    from spans
                    where active_days is not null
                ),

                active_offsets as (
                    {{ atrisk._with_parts("active_spans", "active_days", "days_in") }}
                ),

                active_dates as (
                    select
                        spell_id,
                        start_on,
                        aligned_on,
                        last_on,
                        {{ atrisk._add_days("first_on", "days_in") }} as active_on
                    from active_offsets
                ),

                -- A study of activity is cut at each active day. Any other spell is one stretch.
                stretches as (
                    select
                        spell_id as stretch_of,
                        greatest(start_on, active_on) as start_on,
                        aligned_on,
                        active_on,
                        {{
                            atrisk._least(
                                [
                                    "last_on",
                                    "lead(active_on) over (partition by spell_id order by active_on) - 1",
                                ]
                            )
                        }}
                        as last_on
                    from active_dates
                    union all
                    select spell_id, start_on, aligned_on, null, last_on
                    from spans
                    where {{ atrisk._is_null_as_usual("active_days") }}
                ),

                reference_days as ({{ atrisk._reference_days("stretches", "spans", step) }}),

                day_ends as (
                    select
                        *,
                        {{ atrisk._to_utc(atrisk._next_midnight("reference_on"), "timezone") }}
                        as restart_utc
                    from reference_days {{ atrisk._compute_once() }}
                ),

                -- The clock starts again at the end of each reference day.
                restarted as (
                    {% set tenure_micros = (
                        atrisk._micros("restart_utc")
                        ~ " - "
                        ~ atrisk._micros("origin_utc")
                    ) %}
                    select
                        spell_id as source_id,
                        {{ atrisk._as_text("spell_id") }}
                        || '@'
                        || {{ atrisk._iso_date("reference_on") }} as spell_id,
                        {{ atrisk._timestamp("reference_on") }} as origin_at,
                        {{
                            (
                                "anchor_on"
                                if step.months
                                else atrisk._month_anchor("reference_on")
                            )
                        }} as anchor_at,
                        restart_utc as origin_utc,
                        {{ atrisk._to_utc(atrisk._end_of_day("reference_on"), "timezone") }}
                        as reference_utc,
                        true as repeats,
                        {{ atrisk._days_between("active_on", "reference_on") }} as days_inactive,
                        reference_on as tenure_at,
                        first_on,
                        anchor_at as first_anchor_at,
                        {% for name, hours in {
                            "tenure": none,
                            "entry": "entry",
                            "exit": "duration",
                            "followup": "followup",
                            "term_end": "term_duration",
                        }.items() %}
                            case
                                when unit = 'hour'
                                then
                                    {% if hours %}
                                        {{ atrisk._hours_in_micros(hours) }} - {% endif %} (
                                        {{ tenure_micros }}
                                    )
                            end as {{ name }}_micros,
                        {% endfor %}
                        subject_id,
                        entry_at,
                        exit_at,
                        followup_at,
                        term_end_at,
                        exit_type,
                        cause,
                        excluded,
                        unit,
                        as_of,
                        timezone,
                        inactive_for,
                        {{ atrisk._as_text("null") }} as active_days
                    from day_ends {{ atrisk._compute_once() }}
                ),

                measured as (
                    {{
                        atrisk._elapsed(
                            "restarted",
                            ["tenure", "entry", "exit", "followup", "term_end"],
                            {"tenure": ("first_on", "first_anchor_at")},
                        )
                    }}
                ),

                restarted_spells as (
                    select
                        {{
                            atrisk._spell_columns(
                                {
                                    "term_duration": "case when term_end_elapsed < 0 then 0 else term_end_elapsed end"
                                },
                                changed,
                            )
                        }},
                        source_id,
                        tenure_elapsed as tenure,
                        days_inactive
                    from measured
                )

                {{
                    atrisk._restated(
                        "source_spells",
                        "restarted_spells",
                        changed,
                        ["tenure", "days_inactive"],
                        "_spell_",
                    )
                }}
        ) as spells
{% endmacro %}

{# A row for each reference_on in each of `stretches`, on the grid through aligned_on, with what `spans` says of its spell. #}
{% macro _reference_days(stretches, spans, step) -%}
    {% set distance = atrisk._month_boundaries if step.months else atrisk._days_between -%}
    {% set size = step.months or step.days -%}
    with
        grid as (
            select
                *,
                {% if step.months %}
                    {{ atrisk._month_anchor("aligned_on") }} as anchor_on,
                {% endif %}
                cast(
                    floor(
                        {{ atrisk._double(distance("aligned_on", "start_on")) }} / {{ size }}
                    ) as int
                ) as first_step,
                cast(
                    floor(
                        {{ atrisk._double(distance("aligned_on", "last_on")) }} / {{ size }}
                    ) as int
                ) as last_step
            from {{ stretches }}
            where start_on <= last_on {{ atrisk._compute_once() }}
        ),

        bounded as (
            select
                {{ atrisk._expect("large", "grid") }}
                grid.*,
                first_on,
                {{ atrisk._spell_column_names() | reject("eq", "active_days") | join(", ") }}
            from grid
            inner join {{ spans }} on stretch_of = spell_id
            where
                {{
                    atrisk._within_row_limit(
                        "landmarks",
                        "grid",
                        "last_step - first_step + 1",
                        "Use a longer `every` or a later `start`.",
                    )
                }}
        ),

        steps as ({{ atrisk._with_series("bounded", "first_step", "last_step", "step") }}),

        days as (
            select
                *,
                {% if step.months %}
                    {{
                        atrisk._date(
                            atrisk._add_months(
                                "anchor_on",
                                atrisk._month_boundaries("anchor_on", "aligned_on")
                                ~ " + step * "
                                ~ size,
                            )
                        )
                    }}
                {% else %} {{ atrisk._add_days("aligned_on", "step * " ~ size) }}
                {% endif %} as reference_on
            from steps {{ atrisk._compute_once() }}
        )

    select *
    from days
    where reference_on between start_on and last_on
{%- endmacro %}
