{#
    A spell for each of `scorings` whose spell was still open at the end of scored_on, on a clock that
    starts then. `spells` may be landmarks, whose grid need not hold scored_on: the latest one stands in.
    An exit that was still to be confirmed counts at time 0.
#}
{% macro _restarted_at_scorings(spells, scorings, carried) -%}
    with
        -- A spell answers to its id, and also to that id without its day.
        known_as as (
            select *, {{ atrisk._whole_id() }} as known_id
            from {{ spells }}
            union all
            select
                *, {{ atrisk._without_day(atrisk._as_text("spell_id"), atrisk._date("origin_at")) }}
            from {{ spells }}
            where
                {{ atrisk._without_day(atrisk._as_text("spell_id"), atrisk._date("origin_at")) }}
                <> {{ atrisk._as_text("spell_id") }}
        ),

        stretches as (
            select
                *,
                lead({{ atrisk._date("origin_at") }}) over (
                    partition by known_id order by origin_at
                ) as replaced_on
            from known_as
        ),

        still_open as (
            select stretches.*, scoring_id, scored_on
            from {{ scorings }}
            {# A full join, for the reason given in `_screened_predictions`. #}
            full join stretches on scored_id = known_id
            where
                coalesce(
                    {{ atrisk._date("origin_at") }} <= scored_on
                    and (replaced_on is null or scored_on < replaced_on)
                    and (exit_known_on is null or exit_known_on > scored_on),
                    false
                )
        ),

        clocks as (
            {% set waited = (
                atrisk._micros(
                    atrisk._to_utc(atrisk._next_midnight("scored_on"), "timezone")
                )
                ~ " - "
                ~ atrisk._micros("origin_utc")
            ) %}
            select
                scoring_id as spell_id,
                subject_id,
                repeats,
                stands_for,
                spell_piece,
                exit_type,
                excluded,
                unit,
                {{ atrisk._timestamp("scored_on") }} as origin_at,
                {# A landmark keeps its grid's months. #}
                case
                    when {{ atrisk._date("origin_at") }} = scored_on
                    then anchor_at
                    else {{ atrisk._month_anchor("scored_on") }}
                end as anchor_at,
                {% for name, hours in {
                    "entry": "entry",
                    "exit": "duration",
                    "followup": "followup",
                }.items() %}
                    {{ name }}_at,
                    case
                        when unit = 'hour'
                        then {{ atrisk._hours_in_micros(hours) }} - ({{ waited }})
                    end as {{ name }}_micros,
                {% endfor %}
                {{ carried | join(", ") }}
            from still_open {{ atrisk._compute_once() }}
        ),

        measured as ({{ atrisk._shared(atrisk._elapsed("clocks", ["entry", "exit", "followup"])) }})

    select
        spell_id,
        subject_id,
        repeats,
        stands_for,
        excluded,
        case when spell_piece > 1 then 0 else greatest(coalesce(entry_elapsed, 0), 0) end as entry,
        greatest(exit_elapsed, 0) as duration,
        greatest(followup_elapsed, 0) as followup,
        {% for name in ["spell_piece", "whole_duration", "whole_exit_type"] %}
            {{ atrisk._ordinary_spell()[name] }} as {{ name }},
        {% endfor %}
        exit_type,
        {{ carried | join(", ") }}
    from measured
{%- endmacro %}
