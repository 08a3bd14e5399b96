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
        )
    }}
{% endmacro %}

{#
    The select list of a study, from a relation with entry_elapsed, exit_elapsed, followup_elapsed
    and the other columns under their own names. An unusable row has no outcome.
#}
{% macro _spell_columns() -%}
    {% set excluded = "coalesce(excluded, case when entry_elapsed > 0 and exit_elapsed <= entry_elapsed then 'never_at_risk' end)" -%}
    {% set outcome = {
        "entry": "greatest(entry_elapsed, 0)",
        "duration": "exit_elapsed",
        "followup": "followup_elapsed",
        "exit_type": "exit_type",
        "cause": "cause",
    } -%}
    {% for name in atrisk._spell_column_names() -%}
        {% if name in outcome %}
            case when {{ excluded }} is null then {{ outcome[name] }} end as {{ name }}
        {%- elif name == "excluded" %} {{ excluded }} as excluded
        {%- else %} {{ name }}
        {%- endif %} {{ "," if not loop.last }}
    {% endfor %}
{%- endmacro %}

{% macro _is_blank(id) -%} ({{ id }} is null or {{ atrisk._as_text(id) }} = '') {%- endmacro %}

{# The ids that more than one row of `relation` has. #}
{% macro _shared_ids(relation, where="true") -%}
    select spell_id as shared_id
    from {{ relation }}
    where {{ where }}
    group by spell_id
    having count(*) > 1
{%- endmacro %}

{# The ways out of a spell as (column, exit_type, cause), in the order that settles a tie. #}
{% macro _exits(competing, dropout=none) %}
    {% set exits = [("event", "event", "'event'")] %}
    {% for cause in competing %}
        {% do exits.append(("competing_" ~ loop.index, "competing", atrisk._text(cause))) %}
    {% endfor %}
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

{# A landmark's id is that of its spell, "@" and its day. This gives the spell's. #}
{% macro _without_day(id, day) -%}
    case
        when right({{ id }}, 11) = '@' || {{ atrisk._as_text(day) }}
        then left({{ id }}, length({{ id }}) - 11)
        else {{ id }}
    end
{%- endmacro %}
