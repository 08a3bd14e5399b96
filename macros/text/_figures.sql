{# Numbers as text for a sentence. #}
{% macro _whole(value) -%}
    {{ atrisk._with_commas("cast(" ~ value ~ " as bigint)") }}
{%- endmacro %}

{# With no trailing ".0". #}
{% macro _rounded(value, digits=1) -%}
    case
        when {{ value }} = floor({{ value }})
        then {{ atrisk._whole(value) }}
        else {{ atrisk._as_text("cast(" ~ value ~ " as decimal(30, " ~ digits ~ "))") }}
    end
{%- endmacro %}

{% macro _percent(share) -%}
    ({{ atrisk._as_text("cast(100 * (" ~ share ~ ") as decimal(30, 1))") }} || '%')
{%- endmacro %}
