{#
    The body of every study with dates. `relation` has spell_id, subject_id, problem (a reason to
    exclude the row, or NULL), the kept columns, and from `_read_times`: as_of, origin, each of `exits`
    and each of `bounds` ("entry", "observed_until"). If `counted`, it has count_given. An exit is known only after
    the interval `delay`. In a `panel` that holds only for a dropout, and observation ends on the column last_period_on.
    A `derived` relation is too costly to compute twice.
#}
{% macro _dated_spells(
    relation,
    exits,
    bounds,
    unit,
    timezone,
    same_day,
    repeats,
    kept,
    inactive_for="null",
    active_days="null",
    delay=none,
    panel=false,
    counted=false,
    derived=true
) -%}
    {% set zone, hourly = atrisk._text(timezone), unit == "hour" -%}
    {% set names = exits | map("first") | list -%}
    {% set origin_on, capped = "origin_day", "observed_until" in bounds -%}
    {% set as_of_on, ends = atrisk._date("as_of_at"), "term_end" in names -%}
    {% set observed_on = (
        "coalesce(last_period_on, " ~ as_of_on ~ ")"
        if panel
        else atrisk._earlier(as_of_on, delay) if delay else as_of_on
    ) -%}
    {% set exit_on = atrisk._date("exit_at") if hourly else "exit_tick" -%}
    {% set days -%}
        select
            *,
            {{ atrisk._date("origin_at") }} as origin_day,
            {{ as_of_on }} as as_of,
            {{ observed_on }} as observed_on,
            {{
                (
                    atrisk._least([observed_on, atrisk._date("observed_until_at")])
                    if capped
                    else observed_on
                )
            }} as followup_on,
            coalesce({{ atrisk._date("origin_at") }} > {{ as_of_on }}, false) as starts_later
        from {{ relation }}
    {%- endset %}
    with
        -- The last day on which each row is observed.
        study_days as ({{ atrisk._shared(days) if derived else days }}),

        shared_ids as (
            {{ atrisk._shared_ids("study_days", "not starts_later and problem is null") }}
        ),

        -- A tick is a position on the study's clock: an instant for hours, and otherwise a date.
        observed as (
            select
                *,
                {% set day_end = atrisk._to_utc(atrisk._next_midnight("followup_on"), zone) %}
                {% if hourly and capped %}
                    {{
                        atrisk._least(
                            [
                                day_end,
                                "case when observed_until_kind <> 'date' then observed_until_utc end",
                            ]
                        )
                    }}
                {% elif hourly %} {{ day_end }}
                {% else %} followup_on
                {% endif %} as followup_tick
                {%- for name in names %}
                    ,
                    case
                        when {{ atrisk._date(name ~ "_at") }} <= followup_on
                        then {{ name ~ "_utc" if hourly else atrisk._date(name ~ "_at") }}
                    end as {{ name }}_tick
                {%- endfor %}
            from study_days {{ atrisk._compute_once() }}
        ),

        first_exits as (
            select
                *,
                {{ atrisk._least(((names + ["followup"]) | join("_tick ") ~ "_tick").split()) }}
                as exit_tick
            from observed
        ),

        -- The first exit that is observed, or else the end of observation.
        exits as (
            select
                *,
                case
                    {% for name, exit_type, cause in exits %}
                        when {{ name }}_tick = exit_tick then '{{ exit_type }}'
                    {% endfor %}
                    else 'administrative'
                end as exit_type,
                case
                    {% for name, exit_type, cause in exits %}
                        when {{ name }}_tick = exit_tick then {{ cause }}
                    {% endfor %}
                end as cause,
                case
                    {% for name in names %}
                        when {{ name }}_tick = exit_tick then {{ name }}_at
                    {% endfor %}
                    else {{ atrisk._timestamp("followup_on") }}
                end as exit_at
            from first_exits {{ atrisk._compute_once() }}
        ),

        -- Why a row is unusable, if it is.
        screened as (
            select
                spell_id,
                subject_id,
                origin_at,
                exit_at,
                exit_type,
                cause,
                case
                    when starts_later
                    then 'origin_after_as_of'
                    when as_of is null
                    then 'missing_as_of'
                    when {{ atrisk._is_blank("spell_id") }}
                    then 'missing_id'
                    when problem is not null
                    then problem
                    when shared_id is not null
                    then 'duplicate_id' {{ atrisk._count_problem("spells") if counted }}
                    when
                        {% for name in ["origin"] + names + bounds %}
                            {{ atrisk._unreadable(name) }} {{ "or " if not loop.last }}
                        {% endfor %}
                        or {{ origin_on }} < cast('0002-01-01' as date)
                    then 'unreadable_time'
                    when origin_at is null
                    then 'missing_origin'
                    {% if repeats %}
                        when {{ atrisk._is_blank("subject_id") }} then 'missing_subject'
                    {% endif %}
                    {% if capped %}
                        when
                            {{
                                (
                                    "followup_tick < origin_utc"
                                    if hourly
                                    else "followup_on < " ~ origin_on
                                )
                            }}
                            {{ "and " ~ atrisk._date("observed_until_at") ~ " < " ~ origin_on if delay }}
                        then 'origin_after_observed_until'
                    {% endif %}
                    when
                        (exit_type <> 'administrative' and {{ exit_on }} < {{ origin_on }})
                        {% for name in names %}
                            or (
                                {{ name }}_utc < origin_utc
                                and {{ name }}_kind <> 'date'
                                and origin_kind <> 'date'
                            )
                        {% endfor %}
                    then 'exit_before_origin'
                    {% if same_day == "exclude" %}
                        when exit_type <> 'administrative' and {{ exit_on }} = {{ origin_on }}
                        then 'same_day_exit'
                    {% endif %}
                end as excluded,
                '{{ unit }}' as unit,
                as_of,
                {{ zone }} as timezone,
                {{ atrisk._month_anchor(origin_on) if unit in ("month", "year") else origin_on }}
                as anchor_at,
                {{ "entry_at" if "entry" in bounds else atrisk._timestamp("null") }} as entry_at,
                followup_on as followup_at,
                origin_utc,
                {{ atrisk._latest_utc("origin", zone) }} as reference_utc,
                {{ "true" if repeats else "false" }} as repeats,
                {{ atrisk._double(inactive_for) }} as inactive_for,
                {{ atrisk._as_text(active_days) }} as active_days,
                case
                    when exit_type = 'administrative' and followup_on = observed_on
                    then null
                    {% if panel %} when exit_type <> 'dropout' then {{ exit_on }} {% endif %}
                    else {{ atrisk._later(exit_on, delay) if delay else exit_on }}
                end as exit_known_on
                {{ ", count_given" if counted }}
                {% if ends %}
                    ,
                    term_end_at,
                    {{
                        (
                            atrisk._micros("term_end_utc") ~ " - " ~ atrisk._micros("origin_utc")
                            if hourly
                            else "cast(null as bigint)"
                        )
                    }} as term_end_micros
                {% endif %}
                {%- for name, instant in [("entry", "entry_utc" if "entry" in bounds), ("exit", "greatest(exit_tick, origin_utc)"), ("followup", "followup_tick")] %}
                    ,
                    {{
                        (
                            atrisk._micros(instant) ~ " - " ~ atrisk._micros("origin_utc")
                            if hourly and instant
                            else "cast(null as bigint)"
                        )
                    }} as {{ name }}_micros
                {%- endfor %}
                {{ kept.carry }}
            from exits
            left join shared_ids on spell_id = shared_id {{ atrisk._compute_once() }}
        ),

        -- Times on the clock of the study.
        measured as (
            {{
                atrisk._elapsed(
                    "screened", ["entry", "exit", "followup"] + (["term_end"] if ends else [])
                )
            }}
        )

        {% set own = {"exit_known_on": "exit_known_on", "from_panel": panel | lower} -%}
        {% if counted %} {% do own.update(stands_for=atrisk._stands_for()) %} {% endif -%}
        {% if ends %}
            {% do own.update(term_end_at="term_end_at", term_duration="term_end_elapsed") %}
        {% endif -%}
        {% if delay %}
            {% do own.update(
                {
                    "confirm_months" if delay.months else "confirm_days": "cast("
                    ~ (delay.months or delay.days)
                    ~ " as int)"
                }
            ) %}
        {% endif -%}
    select {{ atrisk._spell_columns(own) }} {{ kept.restore }}
    from measured
{%- endmacro %}
