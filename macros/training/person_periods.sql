{% macro person_periods(spells, periods=none, width=1, keep=[]) %}
    {% if atrisk._valid_arguments(
        "person_periods",
        kwargs,
        {
            "spells": (spells, "relation"),
            "periods": (periods, "count?"),
            "width": (width, "positive"),
            "keep": (keep, "columns"),
        },
    ) %}
        {{ atrisk._laid_out(atrisk._person_periods_query(spells, periods, width, keep)) }}
    {% endif %}
{% endmacro %}

{% macro _person_periods_query(spells, periods, width, keep) %}
    {% set kept = atrisk._kept(
        "person_periods",
        keep,
        [
            "spell_id",
            "subject_id",
            "period",
            "period_start_at",
            "event",
            "cause",
            "weight",
        ],
    ) %}
    select *
    from
        (
            with
                at_risk as ({{ atrisk._period_spans(spells, periods, width, kept) }}),

                clocks as (
                    select
                        *,
                        {{
                            atrisk._shifted(
                                "origin_at",
                                atrisk._days_between(atrisk._date("origin_at"), "anchor_at"),
                                "day",
                            )
                        }} as anchor_time,
                        {{ atrisk._month_boundaries("anchor_at", atrisk._date("origin_at")) }}
                        as months_in,
                        {{ atrisk._double(width) }}
                        * case unit when 'month' then 1 when 'year' then 12 end as months_each,
                        {{ atrisk._double(width) }}
                        * case unit when 'day' then 1 when 'week' then 7 end as days_each
                    from at_risk
                    where
                        {{
                            atrisk._within_row_limit(
                                "person_periods",
                                "at_risk",
                                "last_period - first_period + 1",
                                "Cap `periods`, or use a larger `width`.",
                            )
                        }}
                        {{ atrisk._compute_once() }}
                ),

                -- A row for each period at risk.
                expanded as (
                    {{ atrisk._with_series("clocks", "first_period", "last_period", "period") }}
                )

            select
                spell_id,
                subject_id,
                period,
                {{ atrisk._period_start(width) }} as period_start_at,
                case when period = last_period then event else 0 end as event,
                case when period = last_period then cause end as cause,
                stands_for * case
                    when period = last_period
                    then last_weight
                    when period = first_period
                    then first_weight
                    else 1
                end as weight
                {{ kept.restore }}
            from expanded
        ) as person_periods
{% endmacro %}

{% macro _period_start(width) -%}
    {% set months = "(months_in + (period - 1) * months_each)" -%}
    case
        when origin_at is null
        then null
        when months_each is not null
        then
            {% if width == width | int %} {{ atrisk._add_months("anchor_time", months) }}
            {% else %}
                {% set whole = "floor(" ~ months ~ " + 1e-9)" %}
                {% set start, end = atrisk._micros(
                    atrisk._add_months("anchor_time", whole)
                ), atrisk._micros(atrisk._add_months("anchor_time", whole ~ " + 1")) %}
                {{
                    atrisk._from_micros(
                        start
                        ~ " + round(("
                        ~ months
                        ~ " - "
                        ~ whole
                        ~ ") * ("
                        ~ end
                        ~ " - "
                        ~ start
                        ~ "))"
                    )
                }}
            {% endif %}
        when days_each is not null
        then
            {{
                atrisk._from_micros(
                    atrisk._micros("origin_at")
                    ~ " + "
                    ~ atrisk._hours_in_micros("(period - 1) * days_each * 24")
                )
            }}
        else
            {{
                atrisk._to_local(
                    atrisk._from_micros(
                        atrisk._micros("origin_utc")
                        ~ " + "
                        ~ atrisk._hours_in_micros("(period - 1) * " ~ atrisk._double(width))
                    ),
                    "timezone",
                )
            }}
    end
{%- endmacro %}
