{# A bigint, in a type whose sum cannot overflow. #}
{% macro _widened(value) %}
    {{ return(adapter.dispatch("_widened", "atrisk")(value) | trim) }}
{% endmacro %}

{% macro default___widened(value) %} {{ value }} {% endmacro %}

{% macro spark___widened(value) %} cast({{ value }} as decimal(38, 0)) {% endmacro %}
