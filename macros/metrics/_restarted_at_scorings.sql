{#
    A spell for each of `scorings` whose spell was still open at the end of scored_on, on a clock that
    starts then. `spells` may be landmarks, whose grid need not hold scored_on: the latest one stands in.
#}
{% macro _restarted_at_scorings(spells, scorings, carried) -%}
    {% set exit_on = atrisk._date("exit_at") -%}
    with
        -- A spell answers to its id, and also to that id without its day.
        known_as as (
            select *, {{ atrisk._as_text("spell_id") }} as known_id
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
                    and (
                        {{ exit_on }} > scored_on
                        or (exit_type = 'administrative' and {{ exit_on }} = as_of)
                    ),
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

        measured as ({{ atrisk._elapsed("clocks", ["entry", "exit", "followup"]) }})

    select
        spell_id,
        subject_id,
        repeats,
        excluded,
        greatest(entry_elapsed, 0) as entry,
        exit_elapsed as duration,
        followup_elapsed as followup,
        exit_type,
        {{ carried | join(", ") }}
    from measured
{%- endmacro %}
