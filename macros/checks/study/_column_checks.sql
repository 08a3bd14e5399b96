{# The usable spells, with `columns` (from `_kept`) of the feature model if there is one, and else their own. #}
{% macro _spells_with_columns(spells, features, columns) -%}
    {% set own = "spell_id, subject_id, origin_at, exit_at, entry, duration, exit_type, as_of" -%}
    {% if features is none %}
        select {{ own }} {{ columns.read }} from {{ spells }} where excluded is null
    {% else %}
        select *
        from (select {{ own }} from {{ spells }} where excluded is null) as usable_spells
        inner join
            (select spell_id {{ columns.read }} from {{ features }}) as feature_columns using (
                spell_id
            )
    {% endif %}
{%- endmacro %}

{# The audit's scan, for columns that did not come through `features_as_of`. It only warns. #}
{% macro _column_checks(spells, features, columns) %}
    {% set kept, groups = atrisk._kept("study_checks", columns), atrisk._groups(
        "study_checks", []
    ) %}
    {% set facts %}
        with
            dated as (
                select
                    as_of as as_of_on,
                    {{ atrisk._date("origin_at") }} as origin_on,
                    case when exit_type = 'event' then {{ atrisk._date("exit_at") }} end as event_on,
                    {{ atrisk._days_between(atrisk._date("origin_at"), "as_of") }} as observed,
                    cast(null as bigint) as wait_micros,
                    0 as label_value
                    {{ groups.read }} {{ kept.carry }}
                from ({{ atrisk._spells_with_columns(spells, features, kept) }}) as with_columns
                where origin_at is not null
            ),

            scan as ({{ atrisk._feature_scan("dated", kept, 0, true, groups) }})

        select false as label_is_wrong {% for name in atrisk._feature_scan_columns() %}, max({{ name }}) as {{ name }}{% endfor %}
        from scan
    {% endset %}
    {{
        return(
            {"facts": facts if columns else none, "findings": atrisk._feature_findings(columns)}
        )
    }}
{% endmacro %}
