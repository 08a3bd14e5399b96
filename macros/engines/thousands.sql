{# A bigint as text, with commas between the thousands. #}
{% macro _with_commas(value) %}
    {{ return(adapter.dispatch("_with_commas", "atrisk")(value) | trim) }}
{% endmacro %}

{% macro duckdb___with_commas(value) %} format('{:,}', {{ value }}) {% endmacro %}

{% macro postgres___with_commas(value) %}
    to_char({{ value }}, 'FM9,999,999,999,999,999,999')
{% endmacro %}

{% macro spark___with_commas(value) %} format_number({{ value }}, 0) {% endmacro %}
