{# ["a.group_1", "a.group_2"] #}
{% macro _columns_of(table, keys) %}
    {% set columns = [] %}
    {% for key in keys %} {% do columns.append(table ~ "." ~ key) %} {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# The same as a select list. #}
{% macro _qualified(table, keys) %}
    {{ return(atrisk._columns_of(table, keys) | join(", ")) }}
{% endmacro %}

{# A join condition under which NULL is a group like any other. #}
{% macro _matching(left, right, keys) -%}
    {% for key in keys -%}
        {{ atrisk._same(left ~ "." ~ key, right ~ "." ~ key) }} {{ "and " if not loop.last }}
    {%- endfor %}
{%- endmacro %}

{# Follows `from` or `join`: a relation with a row for each distinct number, as the double `name`. #}
{% macro _numbers(values, name) -%}
    {% set doubles = [] -%}
    {% for value in (values if atrisk._is_list(values) else [values]) | unique | sort -%}
        {% do doubles.append(atrisk._double(value)) -%}
    {% endfor -%}
    {{ atrisk._each(doubles, name) }}
{%- endmacro %}

{# The `order by` of a finished estimate: its groups, then `columns`. #}
{% macro _ordered(groups, columns=[]) -%}
    {% if groups.names or columns %}
        order by {{ (groups.names + columns) | join(" nulls last, ") }} nulls last
    {% endif %}
{%- endmacro %}

{# A join condition on keys that are never NULL. #}
{% macro _equal(left, right, keys) -%}
    {% for key in keys %}
        {{ left }}.{{ key }} = {{ right }}.{{ key }} {{ "and" if not loop.last }}
    {% endfor %}
{%- endmacro %}

{# Follows `from` or `join`: a relation with a row for each of the literals `values`, as the column `name`. #}
{% macro _each(values, name) -%}
    {{ atrisk._listed("each_" ~ name, [name], values | batch(1) | list) }}
{%- endmacro %}
