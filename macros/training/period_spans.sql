{% macro period_spans(spells, periods=none, width=1, keep=[]) %}
    {% if atrisk._valid_arguments(
        "period_spans",
        kwargs,
        {
            "spells": (spells, "relation"),
            "periods": (periods, "count?"),
            "width": (width, "positive"),
            "keep": (keep, "columns"),
        },
    ) %}
        {{ atrisk._laid_out(atrisk._period_spans_query(spells, periods, width, keep)) }}
    {% endif %}
{% endmacro %}

{% macro _period_spans_query(spells, periods, width, keep) %}
    {% set kept = atrisk._kept(
        "period_spans",
        keep,
        [
            "spell_id",
            "subject_id",
            "first_period",
            "last_period",
            "event",
            "cause",
            "last_weight",
        ],
    ) %}
    select
        spell_id,
        subject_id,
        first_period,
        last_period,
        event,
        cause,
        last_weight {{ kept.restore }}
    from ({{ atrisk._period_spans(spells, periods, width, kept) }}) as spans
{% endmacro %}

{% macro _period_spans(spells, periods, width, kept) -%}
    {# 1.1 / 0.1 is just above 11 in doubles; the slack keeps an edge in its own period. #}
    {% set wide, narrow = atrisk._double(width * (1 + 1e-13)), atrisk._double(
        width * (1 - 1e-13)
    ) -%}
    with
        edges as (
            select
                spell_id,
                subject_id,
                origin_at,
                origin_utc,
                anchor_at,
                unit,
                timezone,
                duration,
                exit_type,
                cause,
                cast(ceil(entry / {{ wide }}) as bigint) + 1 as first_period,
                cast(greatest(1, ceil(duration / {{ wide }})) as bigint) as exit_period,
                least(
                    cast(floor(followup / {{ narrow }}) as bigint),
                    {{ periods | int if periods else "null" }}
                ) as last_allowed
                {{ kept.read }}
            from {{ spells }}
            where excluded is null
        ),

        spans as (select *, least(exit_period, last_allowed) as last_period from edges)

    select
        spell_id,
        subject_id,
        origin_at,
        origin_utc,
        anchor_at,
        unit,
        timezone,
        first_period,
        last_period,
        case when exit_period = last_period and exit_type = 'event' then 1 else 0 end as event,
        case when exit_period = last_period then cause end as cause,
        case
            when exit_period = last_period and exit_type = 'dropout'
            then least(1, duration / {{ atrisk._double(width) }} - (last_period - 1))
            else 1
        end as last_weight
        {{ kept.carry }}
    from spans
    where first_period <= last_period
{%- endmacro %}
