{#
    An outer join on several columns that keeps the rows on one `side`, where every row on the other has a match.
    Postgres may run a one-sided join as a loop, or merge on the first column alone; a full join makes it hash or merge on all.
#}
{% macro _lookup_join(side="left") %}
    {{ return(adapter.dispatch("_lookup_join", "atrisk")(side) | trim) }}
{% endmacro %}

{% macro default___lookup_join(side) %} {{ return(side ~ " join") }} {% endmacro %}

{% macro postgres___lookup_join(side) %} {{ return("full join") }} {% endmacro %}

{# Drops the rows that a `_lookup_join` added, in a form that does not let Postgres fall back to a left join. #}
{% macro _is_present(column) %}
    {{ return(adapter.dispatch("_is_present", "atrisk")(column) | trim) }}
{% endmacro %}

{% macro default___is_present(column) %} {{ column }} is not null {% endmacro %}

{% macro postgres___is_present(column) %}({{ column }} is null) is false {% endmacro %}

{# `column is null`, where most rows are. Of a new table Postgres would expect 1 in 200, and then join in a loop. #}
{% macro _is_null_as_usual(column) %}
    {{ return(adapter.dispatch("_is_null_as_usual", "atrisk")(column) | trim) }}
{% endmacro %}

{% macro default___is_null_as_usual(column) %} {{ column }} is null {% endmacro %}

{% macro postgres___is_null_as_usual(column) %} num_nulls({{ column }}) <> 0 {% endmacro %}

{# `column` is NULL, 0 or more, as it is in most rows. Postgres would expect a `>=` to drop two rows in three. #}
{% macro _is_not_negative(column) %}
    {{ return(adapter.dispatch("_is_not_negative", "atrisk")(column) | trim) }}
{% endmacro %}

{% macro default___is_not_negative(column) %} coalesce({{ column }}, 0) >= 0 {% endmacro %}

{% macro postgres___is_not_negative(column) %} sign(coalesce({{ column }}, 0)) <> -1 {% endmacro %}
