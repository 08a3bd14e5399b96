{# Splits "plan" or "age / 10 as decade" into its SQL and its name; none if it has no name. #}
{% macro _column(text) %}
    {% set name = '[^\\W\\d]\\w*|"(?:[^"]|"")+"|`(?:[^`]|``)+`' %}
    {% set named = atrisk._whole_match("(.+)\\s+as\\s+(" ~ name ~ ")", text | trim, "(?is)") %}
    {% if named %} {{ return({"sql": named.group(1), "name": named.group(2)}) }} {% endif %}
    {% if atrisk._whole_match(name, text | trim) %}
        {{ return({"sql": text | trim, "name": text | trim}) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{#
    Users' columns travel through a query as prefix_1, prefix_2, ..., so they cannot collide with its
    working columns. The pieces of SQL here each start with a comma, or are empty:
    read ", plan as kept_1"; carry ", kept_1"; restore ", kept_1 as plan".
    `taken` lists the names that the macro itself gives out.
#}
{% macro _kept(macro_name, columns, taken=[], prefix="kept") %}
    {% set aliases, names, read, restore, seen = [], [], [], [], taken | list %}
    {% for text in columns %}
        {% set column, alias = atrisk._column(text), prefix ~ "_" ~ loop.index %}
        {% set plain_name = column.name | trim('"`') | lower %}
        {% if plain_name in seen %}
            {% do atrisk._refuse(
                macro_name,
                "the result already has a column `"
                ~ plain_name
                ~ "`. Leave it out, or rename it: '"
                ~ column.sql
                ~ " as other_name'.",
            ) %}
        {% endif %}
        {% do seen.append(plain_name) %}
        {% do aliases.append(alias) %}
        {% do names.append(column.name) %}
        {% do read.append(", " ~ column.sql ~ " as " ~ alias) %}
        {% do restore.append(", " ~ alias ~ " as " ~ column.name) %}
    {% endfor %}
    {{
        return(
            {
                "aliases": aliases,
                "names": names,
                "read": read | join,
                "carry": (", " if aliases else "") ~ aliases | join(", "),
                "restore": restore | join,
            }
        )
    }}
{% endmacro %}

{#
    As `_kept`, for grouping. With no columns there is one constant key, so no query needs two forms.
    aliases ["group_1"]; list "group_1"; read ", plan as group_1"; lead "group_1 as plan, " (or empty).
#}
{% macro _groups(macro_name, columns, taken=[], prefix="group") %}
    {% set kept = atrisk._kept(macro_name, columns, taken, prefix) %}
    {% set aliases = kept.aliases or [prefix ~ "_all"] %}
    {{
        return(
            {
                "aliases": aliases,
                "names": kept.names,
                "list": aliases | join(", "),
                "read": kept.read or ", true as " ~ aliases[0],
                "lead": kept.restore[2:] ~ ", " if columns else "",
            }
        )
    }}
{% endmacro %}
