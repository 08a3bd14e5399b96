{% macro spells(
    subjects,
    id,
    origin,
    event,
    as_of,
    unit="day",
    competing={},
    dropout=none,
    entry=none,
    observed_until=none,
    subject=none,
    same_day="keep",
    timezone="UTC",
    keep=[],
    ends=none,
    confirmed_after=none,
    count=none
) %}
    {% if atrisk._valid_arguments(
        "spells",
        kwargs,
        {
            "subjects": (subjects, "relation"),
            "id": (id, "expression"),
            "origin": (origin, "expression"),
            "event": (event, "expression"),
            "as_of": (as_of, "date"),
            "unit": (unit, "unit"),
            "competing": (competing, "causes"),
            "dropout": (dropout, "expression?"),
            "entry": (entry, "expression?"),
            "observed_until": (observed_until, "expression?"),
            "subject": (subject, "expression?"),
            "same_day": (same_day, ["keep", "exclude"]),
            "timezone": (timezone, "timezone"),
            "keep": (keep, "columns"),
            "ends": (ends, "expression?"),
            "confirmed_after": (confirmed_after, "calendar interval?"),
            "count": (count, "expression?"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._spells_query(
                    subjects,
                    id,
                    origin,
                    event,
                    as_of,
                    unit,
                    competing,
                    dropout,
                    entry,
                    observed_until,
                    subject,
                    same_day,
                    timezone,
                    keep,
                    ends,
                    confirmed_after,
                    count,
                )
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _spells_query(
    subjects,
    id,
    origin,
    event,
    as_of,
    unit,
    competing,
    dropout,
    entry,
    observed_until,
    subject,
    same_day,
    timezone,
    keep,
    ends,
    confirmed_after,
    count
) %}
    {% do atrisk._refuse_count_with_subject("spells", count, subject) %}
    {% set kept = atrisk._kept("spells", keep, atrisk._spell_column_names()) %}
    {% set exits = atrisk._exits(competing, dropout, ends) %}
    {% set bounds = (["entry"] if entry else []) + (["observed_until"] if observed_until else []) %}
    select *
    from
        (
            with
                given as (
                    select
                        {{ id }} as spell_id,
                        {{ subject or id }} as subject_id,
                        {{ atrisk._as_text("null") }} as problem,
                        {{ atrisk._date_argument(as_of) }} as as_of_given
                        {%- for name, sql in {"origin": origin, "event": event, "term_end": ends, "dropout": dropout, "entry": entry, "observed_until": observed_until}.items() if sql %}
                            , {{ sql }} as {{ name }}_given
                        {%- endfor %}
                        {{ ", " ~ atrisk._double(count) ~ " as count_given" if count }}
                        {{ atrisk._competing_given(competing) }} {{ kept.read }}
                    from {{ subjects }}
                ),

                times as (
                    {{
                        atrisk._read_times(
                            "given",
                            ["as_of", "origin"] + exits | map("first") | list + bounds,
                            atrisk._text(timezone),
                        )
                    }}
                ),

                own_spells as (
                    {{
                        atrisk._dated_spells(
                            "times",
                            exits,
                            bounds,
                            unit,
                            timezone,
                            same_day,
                            subject is not none,
                            kept,
                            delay=atrisk._interval(confirmed_after) if confirmed_after else none,
                            counted=count is not none,
                            derived=false,
                        )
                    }}
                )

            select *
            from own_spells
        ) as spells
{% endmacro %}
