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
            "first_weight",
            "stands_for",
        ],
    ) %}
    select
        spell_id,
        subject_id,
        first_period,
        last_period,
        event,
        cause,
        last_weight,
        first_weight,
        stands_for {{ kept.restore }}
    from ({{ atrisk._period_spans(spells, periods, width, kept) }}) as spans
{% endmacro %}

{% macro _period_spans(spells, periods, width, kept) -%}
    {# 1.1 / 0.1 is just above 11 in doubles; the slack keeps an edge in its own period. #}
    {% set wide, narrow = atrisk._double(width * (1 + 1e-13)), atrisk._double(
        width * (1 - 1e-13)
    ) -%}
    {% set start, end = "entry / " ~ atrisk._double(width), "duration / " ~ atrisk._double(
        width
    ) -%}
    with
        -- A late entrant starts with its first whole period. A later episode goes on within one.
        edges as (
            select
                spell_id,
                subject_id,
                origin_at,
                origin_utc,
                anchor_at,
                unit,
                timezone,
                stands_for,
                case when spell_piece > 1 then {{ start }} else 0 end as resumed,
                {{ end }} as left_at,
                exit_type,
                cause,
                cast(
                    case
                        when spell_piece > 1
                        then floor(entry / {{ narrow }})
                        else ceil(entry / {{ wide }})
                    end as bigint
                )
                + 1 as first_period,
                cast(greatest(1, ceil(duration / {{ wide }})) as bigint) as exit_period,
                {{
                    atrisk._least(
                        ["cast(floor(followup / " ~ narrow ~ ") as bigint)"]
                        + ([periods | int] if periods else [])
                    )
                }} as last_allowed
                {{ kept.read }}
            from {{ spells }}
            where excluded is null {{ atrisk._compute_once() }}
        ),

        -- `missed` is the part of the first period that lies before the episode.
        spans as (
            select
                *,
                {{ atrisk._least(["exit_period", "last_allowed"]) }} as last_period,
                case
                    when resumed > first_period - 1 + {{ atrisk._double("1e-9") }}
                    then resumed - (first_period - 1)
                    else 0
                end as missed
            from edges {{ atrisk._compute_once() }}
        )

    select
        spell_id,
        subject_id,
        origin_at,
        origin_utc,
        anchor_at,
        unit,
        timezone,
        stands_for,
        first_period,
        last_period,
        case when exit_period = last_period and exit_type = 'event' then 1 else 0 end as event,
        case when exit_period = last_period then cause end as cause,
        case
            when exit_period = last_period and exit_type in ('dropout', 'cut')
            then least(1, left_at - (last_period - 1))
            else 1
        end - case
            when
                first_period = last_period
                and not (exit_period = last_period and exit_type = 'event')
            then missed
            else 0
        end as last_weight,
        {# An exit is taken to fall in the middle of its exposure, as it is in a whole period. #}
        case
            when missed > 0 and exit_period = first_period and exit_type in ('event', 'competing')
            then least(1 - missed, 2 * (left_at - resumed))
            else 1 - missed
        end as first_weight
        {{ kept.carry }}
    from spans
    where first_period <= last_period
{%- endmacro %}
