{# The columns that every study has, in order. Kept columns follow them. #}
{% macro _spell_column_names() %}
    {{
        return(
            [
                "spell_id",
                "subject_id",
                "origin_at",
                "exit_at",
                "entry",
                "duration",
                "followup",
                "exit_type",
                "cause",
                "excluded",
                "unit",
                "as_of",
                "timezone",
                "anchor_at",
                "entry_at",
                "followup_at",
                "origin_utc",
                "reference_utc",
                "repeats",
                "inactive_for",
                "active_days",
            ]
            + atrisk._ordinary_spell()
            | list
        )
    }}
{% endmacro %}

{# The last standard columns, as they are for a spell with no count, delay, term or pieces. #}
{% macro _ordinary_spell() %}
    {{
        return(
            {
                "stands_for": "cast(1 as bigint)",
                "exit_known_on": "cast(null as date)",
                "confirm_days": "cast(null as int)",
                "confirm_months": "cast(null as int)",
                "from_panel": "false",
                "term_end_at": atrisk._timestamp("null"),
                "term_duration": atrisk._double("null"),
                "spell_piece": "cast(null as int)",
                "whole_duration": atrisk._double("null"),
                "whole_exit_type": atrisk._as_text("null"),
            }
        )
    }}
{% endmacro %}

{#
    The select list of a study, from a relation with entry_elapsed, exit_elapsed, followup_elapsed and the other
    columns under their own names. `own` has SQL for those that are not as in `_ordinary_spell`. With `only`, it has
    just those columns. An unusable row has no outcome.
#}
{% macro _spell_columns(own={}, only=none) -%}
    {% set excluded = "coalesce(excluded, case when entry_elapsed > 0 and exit_elapsed <= entry_elapsed then 'never_at_risk' end)" -%}
    {% set outcome = {
        "entry": "greatest(coalesce(entry_elapsed, 0), 0)",
        "duration": "greatest(exit_elapsed, 0)",
        "followup": "followup_elapsed",
        "exit_type": "exit_type",
        "cause": "cause",
    } -%}
    {% set others = dict(atrisk._ordinary_spell(), excluded=excluded, **own) -%}
    {% for name in only or atrisk._spell_column_names() -%}
        {% if name in others %} {{ others[name] ~ " as " if others[name] != name }} {{ name }}
        {%- elif name in outcome %}
            case when {{ excluded }} is null then {{ outcome[name] }} end as {{ name }}
        {%- else %} {{ name }}
        {%- endif %} {{ "," if not loop.last }}
    {% endfor %}
{%- endmacro %}

{#
    The filter for usable spells that are joined row by row. Before a series or a curve it is the plain test:
    there Postgres expects far too many rows, and would spend seconds compiling.
#}
{% macro _is_usable() -%} {{ atrisk._is_null_as_usual("excluded") }} {%- endmacro %}

{# A usable spell that began before observation ended. One that began within a delay is scored, and has no outcome. #}
{% macro _is_observed() -%}
    excluded is null and {{ atrisk._is_not_negative("followup") }}
{%- endmacro %}

{# The branches of `excluded` for the column count_given. #}
{% macro _count_problem(macro_name) -%}
    when
        not coalesce(
            count_given >= 1 and count_given = floor(count_given) and count_given < 1e300, false
        )
    then 'invalid_count'
    when
        {{
            atrisk._stop_if(
                "count_given > 1e9",
                "atrisk." ~ macro_name ~ ": a `count` is over 1 billion. Split that row.",
            )
        }} = 1
    then null
{%- endmacro %}

{% macro _stands_for() -%}
    cast(case when count_given between 1 and 1e9 then count_given else 1 end as bigint)
{%- endmacro %}

{% macro _refuse_count_with_subject(macro_name, count, subject) %}
    {% if count and subject %}
        {% do atrisk._refuse(
            macro_name,
            "a row with a `count` stands for several subjects, so it has no `subject`. Pass only one.",
        ) %}
    {% endif %}
{% endmacro %}

{% macro _is_blank(id) -%}({{ id }} is null or {{ atrisk._as_text(id) }} = '') {%- endmacro %}

{# The ids that more than one row of `relation` has. #}
{% macro _shared_ids(relation, where="true") -%}
    select spell_id as shared_id
    from {{ relation }}
    where {{ where }}
    group by spell_id
    having count(*) > 1
{%- endmacro %}

{# The ways out of a spell as (column, exit_type, cause), in the order that settles a tie. #}
{% macro _exits(competing, dropout=none, ends=none) %}
    {% set exits = [("event", "event", "'event'")] %}
    {% for cause in competing %}
        {% do exits.append(("competing_" ~ loop.index, "competing", atrisk._text(cause))) %}
    {% endfor %}
    {% if ends %} {% do exits.append(("term_end", "competing", "'ended'")) %} {% endif %}
    {% if dropout %} {% do exits.append(("dropout", "dropout", "null")) %} {% endif %}
    {{ return(exits) }}
{% endmacro %}

{# The select list that gives each of the `competing` expressions its column. #}
{% macro _competing_given(competing) -%}
    {% for sql in competing.values() %}, {{ sql }} as competing_{{ loop.index }}_given{% endfor %}
{%- endmacro %}

{# Stops a macro that needs dates on a study made from durations, and is 0 otherwise. #}
{% macro _stop_without_dates(macro_name) -%}
    {{
        atrisk._stop_if(
            "excluded is null and origin_at is null",
            "atrisk."
            ~ macro_name
            ~ ": this study was built from durations and has no dates. Build it with atrisk.spells.",
        )
    }}
{%- endmacro %}

{# The same as a condition. Postgres would expect few rows to pass `= 0`. #}
{% macro _require_dates(macro_name) -%}
    {{ atrisk._stop_without_dates(macro_name) }} <> 1
{%- endmacro %}

{# A landmark's clock starts after its own day. So does that of a run of activity, which has active days. #}
{% macro _is_landmark() -%} (origin_utc > reference_utc and active_days is null) {%- endmacro %}

{# An aggregate: the exits that meet `condition`, each once, however many landmarks it ends. #}
{% macro _distinct_exits(condition) -%}
    count(
        distinct case
            when {{ condition }}
            then
                {{ atrisk._as_text("subject_id") }}
                || '@'
                || {{ atrisk._as_text(atrisk._micros("exit_at")) }}
        end
    )
{%- endmacro %}

{# A landmark's id is that of its spell, "@" and its day. This gives the spell's. #}
{% macro _without_day(id, day) -%}
    case
        when right({{ id }}, 11) = '@' || {{ atrisk._iso_date(day) }}
        then left({{ id }}, length({{ id }}) - 11)
        else {{ id }}
    end
{%- endmacro %}

{# Stops a macro on episodes, and is true otherwise. #}
{% macro _require_whole_spells(macro_name, remedy) -%}
    {{
        atrisk._stop_if(
            "spell_piece is not null",
            "atrisk." ~ macro_name ~ ": this study is cut into episodes. " ~ remedy,
        )
    }} <> 1
{%- endmacro %}

{# The first piece of a spell keeps the spell's id, and a later one adds its number. This gives the spell's. #}
{% macro _whole_id() -%}
    {% set id = atrisk._as_text("spell_id") -%}
    case
        when spell_piece > 1
        then left({{ id }}, length({{ id }}) - length({{ atrisk._as_text("spell_piece") }}) - 1)
        else {{ id }}
    end
{%- endmacro %}

{# The first piece of a spell stands for the whole of it, with these in place of its own columns.
    With `= 1`, Postgres would expect next to no rows of a new table, and then join them in a loop. #}
{% macro _is_first_piece() -%} coalesce(spell_piece, 1) < 2 {%- endmacro %}

{% macro _whole_outcome() -%}
    coalesce(whole_duration, duration) as duration,
    coalesce(whole_exit_type, exit_type) as exit_type
{%- endmacro %}

{# A study with SQL in place of some standard columns. It reads the old ones as _old_NAME. #}
{% macro _with_columns(spells, columns, where="true") -%}
    {% set replaced = {} -%}
    {% for name in atrisk._spell_column_names() -%}
        {% do replaced.update({name: columns.get(name, "_old_" ~ name)}) -%}
    {% endfor -%}
    {{ atrisk._replaced(spells, replaced, "_old_", clauses="where " ~ where) }}
{%- endmacro %}

{# The id of one of a subject's several spells: "7@2024-03-31". #}
{% macro _id_with_day(subject, moment) -%}
    case
        when not {{ atrisk._is_blank(subject) }}
        then
            {{ atrisk._as_text(subject) }}
            || coalesce('@' || {{ atrisk._iso_date(atrisk._date(moment)) }}, '')
    end
{%- endmacro %}
