{% macro rewind(spells, as_of) %}
    {% if atrisk._valid_arguments(
        "rewind", kwargs, {"spells": (spells, "relation"), "as_of": (as_of, "date")}
    ) %}
        {{ atrisk._laid_out(atrisk._rewind_query(spells, as_of)) }}
    {% endif %}
{% endmacro %}

{% macro _rewind_query(spells, as_of) %}
    {% set day, exit_on = atrisk._date(atrisk._date_argument(as_of)), atrisk._date("exit_at") %}
    {% set changed = [
        "exit_at",
        "entry",
        "duration",
        "followup",
        "exit_type",
        "cause",
        "excluded",
        "as_of",
        "followup_at",
        "exit_known_on",
        "whole_duration",
        "whole_exit_type",
    ] %}
    select *
    from
        (
            with
                source_spells as (select * from {{ spells }}),

                dated as (
                    select
                        {{ atrisk._spell_column_names() | join(", ") }},
                        {{ atrisk._least(["as_of", day]) }} as cut_on
                    from source_spells
                    where excluded is null and {{ atrisk._require_dates("rewind") }}
                ),

                -- How many whole periods of a panel lie between that day and its last, counting
                -- by months.
                stepped as (
                    select
                        *,
                        confirm_months * ceil(
                            {{ atrisk._double(atrisk._month_boundaries("cut_on", "followup_at")) }}
                            / confirm_months
                        ) as months_back
                    from dated {{ atrisk._compute_once() }}
                ),

                -- The last day whose exits were known by then.
                observed as (
                    select
                        *,
                        case
                            when from_panel and followup_at <= cut_on
                            then followup_at
                            when from_panel and confirm_days > 0
                            then
                                {{
                                    atrisk._add_days(
                                        "followup_at",
                                        "confirm_days * floor("
                                        ~ atrisk._double(
                                            atrisk._days_between("followup_at", "cut_on")
                                        )
                                        ~ " / confirm_days)",
                                    )
                                }}
                            when from_panel
                            then
                                {{
                                    atrisk._months_later(
                                        "followup_at",
                                        "-months_back - case when "
                                        ~ atrisk._months_later("followup_at", "-months_back")
                                        ~ " > cut_on then confirm_months else 0 end",
                                    )
                                }}
                            when confirm_months > 0
                            then {{ atrisk._months_before("cut_on", "confirm_months") }}
                            else {{ atrisk._add_days("cut_on", "-coalesce(confirm_days, 0)") }}
                        end as observed_on
                    from stepped {{ atrisk._compute_once() }}
                ),

                cut as (
                    select
                        *,
                        case
                            when {{ exit_on }} > observed_on
                            then true
                            when
                                exit_type = 'administrative'
                                or (exit_type = 'cut' and unit <> 'hour')
                            then {{ exit_on }} = observed_on
                            else coalesce(exit_known_on > cut_on, false)
                        end as still_open,
                        {{
                            atrisk._micros(
                                atrisk._to_utc(atrisk._next_midnight("observed_on"), "timezone")
                            )
                        }} - {{ atrisk._micros("origin_utc") }} as cut_micros
                    from observed {{ atrisk._compute_once() }}
                ),

                -- An exit that was not yet known becomes the end of observation.
                censored_again as (
                    select
                        spell_id,
                        origin_at,
                        unit,
                        anchor_at,
                        entry_at,
                        from_panel,
                        spell_piece,
                        whole_duration,
                        whole_exit_type,
                        cut_on as as_of,
                        least(followup_at, observed_on) as followup_at,
                        case
                            when still_open then {{ atrisk._timestamp("observed_on") }} else exit_at
                        end as exit_at,
                        case when still_open then 'administrative' else exit_type end as exit_type,
                        case when not still_open then cause end as cause,
                        case when not still_open then exit_known_on end as exit_known_on,
                        case
                            when {{ atrisk._date("origin_at") }} > cut_on then 'origin_after_as_of'
                        end as excluded,
                        {{ atrisk._hours_in_micros("entry") }} as entry_micros,
                        least({{ atrisk._hours_in_micros("duration") }}, cut_micros) as exit_micros,
                        least(
                            {{ atrisk._hours_in_micros("followup") }}, cut_micros
                        ) as followup_micros
                    from cut {{ atrisk._compute_once() }}
                ),

                {# Shared with the filter below, into which Spark would copy every expression. #}
                measured as (
                    {{
                        atrisk._shared(
                            atrisk._elapsed("censored_again", ["entry", "exit", "followup"])
                        )
                    }}
                ),

                {% set whole_is_open = "whole_duration > followup_elapsed or (whole_duration = followup_elapsed and from_panel and whole_exit_type = 'dropout')" %}
                {% set own = {
                    "entry": "case when spell_piece > 1 or (excluded is null and not coalesce(entry_elapsed > 0 and exit_elapsed <= entry_elapsed, false)) then greatest(coalesce(entry_elapsed, 0), 0) end",
                    "exit_known_on": "exit_known_on",
                    "whole_duration": "case when "
                    ~ whole_is_open
                    ~ " then greatest(followup_elapsed, 0) else whole_duration end",
                    "whole_exit_type": "case when "
                    ~ whole_is_open
                    ~ " then 'administrative' else whole_exit_type end",
                } %}
                rewound as (
                    select {{ atrisk._spell_columns(own, changed) }}, spell_id as source_id
                    from measured
                    where {{ atrisk._is_first_piece() }} or entry_elapsed <= followup_elapsed
                )

                {% set passes = (
                    "(coalesce(_later_spell_piece, 1) = 1 or "
                    ~ atrisk._date("_later_entry_at")
                    ~ " <= "
                    ~ day
                    ~ ")"
                ) %}
                {{ atrisk._restated("source_spells", "rewound", changed, [], "_later_", passes) }}
        ) as spells
{% endmacro %}

{# Open spells with _age: the time on their clock at the end of as_of, which a delay puts after their duration. #}
{% macro _with_age(spells) -%}
    with
        _today as (
            select
                *,
                as_of as _today_at,
                {{ atrisk._micros(atrisk._to_utc(atrisk._next_midnight("as_of"), "timezone")) }}
                - {{ atrisk._micros("origin_utc") }} as _today_micros
            from {{ spells }}
        )

    select *, _today_elapsed as _age
    from ({{ atrisk._elapsed("_today", ["_today"]) }}) as measured
{%- endmacro %}
