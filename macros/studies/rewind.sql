{% macro rewind(spells, as_of) %}
    {% if atrisk._valid_arguments(
        "rewind", kwargs, {"spells": (spells, "relation"), "as_of": (as_of, "date")}
    ) %}
        {{ atrisk._laid_out(atrisk._rewind_query(spells, as_of)) }}
    {% endif %}
{% endmacro %}

{% macro _rewind_query(spells, as_of) %}
    select *
    from
        (
            with
                source_spells as (select * from {{ spells }}),

                dated as (
                    select
                        {{ atrisk._spell_column_names() | join(", ") }},
                        least(as_of, {{ atrisk._date(atrisk._date_argument(as_of)) }}) as cut_on
                    from source_spells
                    where excluded is null and {{ atrisk._require_dates("rewind") }}
                ),

                cut as (
                    select
                        *,
                        {{ atrisk._date("exit_at") }} > cut_on as still_open,
                        {{
                            atrisk._micros(
                                atrisk._to_utc(atrisk._next_midnight("cut_on"), "timezone")
                            )
                        }} - {{ atrisk._micros("origin_utc") }} as cut_micros
                    from dated {{ atrisk._compute_once() }}
                ),

                censored_again as (
                    select
                        spell_id,
                        subject_id,
                        origin_at,
                        unit,
                        timezone,
                        anchor_at,
                        entry_at,
                        origin_utc,
                        reference_utc,
                        repeats,
                        inactive_for,
                        active_days,
                        cut_on as as_of,
                        least(followup_at, cut_on) as followup_at,
                        case
                            when still_open then {{ atrisk._timestamp("cut_on") }} else exit_at
                        end as exit_at,
                        case when still_open then 'administrative' else exit_type end as exit_type,
                        case when not still_open then cause end as cause,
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

                measured as (
                    {{ atrisk._elapsed("censored_again", ["entry", "exit", "followup"]) }}
                ),

                rewound as (
                    select {{ atrisk._spell_columns() }}, spell_id as source_id from measured
                )

                {{
                    atrisk._restated(
                        "source_spells",
                        "rewound",
                        [
                            "exit_at",
                            "entry",
                            "duration",
                            "followup",
                            "exit_type",
                            "cause",
                            "excluded",
                            "as_of",
                            "followup_at",
                        ],
                        [],
                        "_later_",
                    )
                }}
        ) as spells
{% endmacro %}
