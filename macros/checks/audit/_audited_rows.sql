{#
    The rows of a training table on the audit's clock: its groups, `extra`, label_value, row_weight, problem,
    and origin, event and as_of as ticks (dates, or instants for hours). observed counts whole ticks to as_of.
#}
{% macro _audited_rows(
    relation, label, origin, as_of, unit, event, weight, timezone, groups, extra
) -%}
    {% set zone, hourly = atrisk._text(timezone), unit == "hour" -%}
    with
        given as (
            select
                {{ label }} as label_given,
                {{ weight or "1" }} as weight_given,
                {{ origin }} as origin_given,
                {{ event or "cast(null as date)" }} as event_given,
                {{ atrisk._date_argument(as_of) }} as as_of_given
                {{ groups.read }} {{ extra.read }}
            from {{ relation }}
        ),

        times as ({{ atrisk._read_times("given", ["as_of", "origin", "event"], zone) }}),

        ticks as (
            select
                *,
                {{ atrisk._as_number("label_given") }} as label_number,
                {{ atrisk._as_number("weight_given") if weight else atrisk._double("1") }}
                as row_weight,
                {{ atrisk._date("as_of_at") }} as as_of_on,
                {{ atrisk._date("origin_at") }} as origin_on,
                {{ atrisk._date("event_at") }} as event_on,
                {% if hourly %} {{ atrisk._to_utc(atrisk._next_midnight("as_of_at"), zone) }}
                {% else %} {{ atrisk._date("as_of_at") }}
                {% endif %} as as_of_tick
            from times {{ atrisk._compute_once() }}
        ),

        -- Why a row cannot be audited, if so.
        screened as (
            select
                *,
                case
                    when origin_on > as_of_on
                    then 'origin_after_as_of'
                    when label_number is null and trim({{ atrisk._as_text("label_given") }}) <> ''
                    then 'label_not_0_or_1'
                    when label_number is null or row_weight = 0
                    then null
                    when label_number not in (0, 1)
                    then 'label_not_0_or_1'
                    when row_weight is null or row_weight not between 1e-60 and 1e60
                    then 'bad_weight'
                    when {{ atrisk._unreadable("origin") }} or {{ atrisk._unreadable("event") }}
                    then 'unreadable_time'
                    when as_of_on is null
                    then 'missing_as_of'
                    when origin_on is null
                    then 'missing_origin'
                    when event_on < origin_on
                    then 'event_before_origin'
                end as problem
            from ticks {{ atrisk._compute_once() }}
        )

    select
        {{ groups.list }},
        problem,
        case
            when problem is null and row_weight > 0 then cast(label_number as int)
        end as label_value,
        case when problem is null and label_number is not null then row_weight end as row_weight,
        as_of_on,
        origin_on,
        case when event_on <= as_of_on then event_on end as event_on,
        {% if hourly %}
            {{ atrisk._micros("as_of_tick") }} - {{ atrisk._micros("origin_utc") }} as age_micros,
            case
                when event_on <= as_of_on
                then
                    greatest(
                        0, {{ atrisk._micros("event_utc") }} - {{ atrisk._micros("origin_utc") }}
                    )
            end as wait_micros,
            cast(
                floor(
                    {{
                        atrisk._double(
                            atrisk._micros("as_of_tick") ~ " - " ~ atrisk._micros("origin_utc")
                        )
                    }} / 3600000000
                ) as int
            )
        {% else %}
            cast(null as bigint) as age_micros,
            cast(null as bigint) as wait_micros,
            {{ atrisk._days_between("origin_on", "as_of_on") }}
        {% endif %} as observed
        {{ extra.carry }}
    from screened
{%- endmacro %}

{#
    `_audited_rows` counted by their dates and label, with two times in `unit` from the origin: age, to
    as_of, and wait, to the event. All later steps but those on subjects and features read only these cells.
#}
{% macro _audited_cells(rows, unit, groups) -%}
    {% set keys = (
        groups.list
        ~ ", problem, label_value, as_of_on, origin_on, event_on, age_micros, wait_micros, observed"
    ) -%}
    with
        counted as (
            select
                {{ keys }},
                {{ atrisk._double("count(*)") }} as n,
                sum(row_weight) as w,
                sum(row_weight * row_weight) as ww,
                min(row_weight) as lightest,
                max(row_weight) as heaviest
            from {{ rows }}
            group by {{ keys }}
        ),

        clocked as (
            select
                *,
                '{{ unit }}' as unit,
                origin_on as origin_at,
                {{ atrisk._month_anchor("origin_on") }} as anchor_at,
                as_of_on as age_at,
                event_on as wait_at
            from counted
        ),

        measured as ({{ atrisk._elapsed("clocked", ["age", "wait"]) }})

    select {{ keys }}, n, w, ww, lightest, heaviest, age_elapsed as age, wait_elapsed as wait
    from measured
{%- endmacro %}

{# The labelled cells by observation time, with each time's mid_rank from 0 (youngest) to 1. #}
{% macro _rates_by_age(cells, groups) -%}
    select *, {{ atrisk._mid_rank("n", groups.aliases, "observed") }} as mid_rank
    from
        (
            select
                {{ groups.list }},
                observed,
                min(age) as age,
                sum(n) as n,
                sum(n * label_value) as n_positive,
                sum(w) as w,
                sum(w * label_value) as w_positive,
                sum(ww) as ww,
                sum(ww * label_value) as ww_positive
            from {{ cells }}
            where label_value is not null
            group by {{ groups.list }}, observed
        ) as ages
{%- endmacro %}
