{# SQL for `template` with each {} filled by one of the other arguments: SQL for text, or for a count (n_...). NULL if any is. #}
{% macro _sentence(template) -%}
    {% set parts = [] -%}
    {% for words in template.split("{}") -%}
        {% if words %} {% do parts.append(atrisk._text(words)) %} {% endif -%}
        {% if not loop.last -%}
            {% set value = varargs[loop.index0] -%}
            {% do parts.append(atrisk._whole(value) if value.startswith("n_") else value) -%}
        {% endif -%}
    {% endfor -%}
    {{ return(parts | join(" || ")) }}
{%- endmacro %}

{# As `_sentence`, with columns named in place: [n], [rate percent] or [names text]. A NULL reads "unknown".
   In a pair of texts, the second is the user's own and is added as it is. #}
{% macro _message(text) %}
    {% if text is not string %}
        {{ return(atrisk._message(text[0]) ~ " || " ~ atrisk._text(text[1])) }}
    {% endif %}
    {% set slot, values = "\\[(\\w+) ?(\\w*)\\]", [] %}
    {% for column, style in modules.re.findall(slot, text) %}
        {% set value = (
            column
            if style == "text"
            else atrisk._percent(column) if style else atrisk._rounded(column)
        ) %}
        {% do values.append("coalesce(" ~ value ~ ", 'unknown')") %}
    {% endfor %}
    {{ return(atrisk._sentence(modules.re.sub(slot, "{}", text), *values)) }}
{% endmacro %}

{# The sentences that are not NULL as one note, or NULL. #}
{% macro _note(sentences) -%}
    nullif(concat_ws(' ', {{ sentences | join(", ") }}), '')
{%- endmacro %}

{# "label: 3." where the count is above 0, else NULL. #}
{% macro _counted(label, count) -%}
    case when {{ count }} > 0 then {{ atrisk._sentence(label ~ ": {}.", atrisk._whole(count)) }} end
{%- endmacro %}
