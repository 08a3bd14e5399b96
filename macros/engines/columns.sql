{# Selects of a relation whose columns a macro cannot list. #}
{#
    A select of `relation` that has `columns` ({name: SQL}) in place of its leading ones, and the SQL `added`.
    These, and the `clauses` that follow the relation, read the old columns with `prefix` on their names.
#}
{% macro _replaced(relation, columns, prefix, added=[], clauses="") %}
    {% set listed, old = [], [] %}
    {% for name, sql in columns.items() %}
        {% do listed.append(sql ~ " as " ~ name) %} {% do old.append(prefix ~ name) %}
    {% endfor %}
    select {{ adapter.dispatch("_in_place", "atrisk")(listed, old, added) }}
    from
        ({{ adapter.dispatch("_renamed", "atrisk")(relation, columns | list, prefix) }}) as original
        {{ clauses }}
{% endmacro %}

{% macro default___in_place(listed, old, added) %}
    {{ (listed + added) | join(", ") }}, original.* {{ atrisk._except(old) }}
{% endmacro %}

{% macro default___renamed(relation, columns, prefix) %}
    select
        {% for column in columns %} {{ column }} as {{ prefix ~ column }}, {% endfor %}
        * {{ atrisk._except(columns) }}
    from {{ relation }}
{% endmacro %}

{# There is no `* except`, but leading columns can be renamed by position. #}
{% macro postgres___renamed(relation, columns, prefix) %}
    select * from {{ relation }} as renamed({{ prefix ~ columns | join(", " ~ prefix) }})
{% endmacro %}

{# Here a star must keep at least one column, so the old ones stay under their names until they are replaced. #}
{% macro bigquery___in_place(listed, old, added) %}
    original.* {{ atrisk._except(old) }} replace ({{ listed | join(", ") }})
    {% for column in added %}, {{ column }}{% endfor %}
{% endmacro %}

{% macro bigquery___renamed(relation, columns, prefix) %}
    select * {% for column in columns %}, {{ column }} as {{ prefix ~ column }}{% endfor %}
    from {{ relation }}
{% endmacro %}

{% macro snowflake___in_place(listed, old, added) %}
    {{ atrisk.bigquery___in_place(listed, old, added) }}
{% endmacro %}

{% macro snowflake___renamed(relation, columns, prefix) %}
    {{ atrisk.bigquery___renamed(relation, columns, prefix) }}
{% endmacro %}

{# Follows `*` to leave out `columns`, where the engine can. #}
{% macro _except(columns) %}
    {{ return(adapter.dispatch("_except", "atrisk")(columns | join(", ")) | trim) }}
{% endmacro %}

{# A select of `columns` from `relation`. They may read `column` as text, and it is `fallback` if there is none. #}
{% macro _with_optional(relation, column, fallback, columns) %}
    {{
        return(
            adapter.dispatch("_with_optional", "atrisk")(relation, column, fallback, columns)
            | trim
        )
    }}
{% endmacro %}

{# A name that the inner select lacks is looked up in the outer one. #}
{% macro default___with_optional(relation, column, fallback, columns) %}
    select found.*
    from (select {{ fallback }} as {{ column }}) as fallback
    cross join lateral(select {{ columns }} from {{ relation }}) as found
{% endmacro %}

{% macro bigquery___with_optional(relation, column, fallback, columns) %}
    {% set found = (
        "regexp_extract(lower(to_json_string(whole_row)), '\""
        ~ column
        ~ '":"?([a-z0-9]+)\')'
    ) %}
    select {{ atrisk._reading_optional(columns, column, found, fallback) }}
    from (select * from {{ relation }}) as whole_row
{% endmacro %}

{% macro snowflake___with_optional(relation, column, fallback, columns) %}
    {% set found = "cast(get_ignore_case(whole_row, '" ~ column ~ "') as varchar)" %}
    select {{ atrisk._reading_optional(columns, column, found, fallback) }}
    from (select *, object_construct(*) as whole_row from {{ relation }}) as with_row
{% endmacro %}

{% macro _reading_optional(columns, column, found, fallback) %}
    {{
        return(
            columns
            | replace(atrisk._as_text(column), "coalesce(" ~ found ~ ", " ~ fallback ~ ")")
        )
    }}
{% endmacro %}
