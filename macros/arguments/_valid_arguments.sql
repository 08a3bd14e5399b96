{#
    True when a public macro may render. `arguments` maps each name to (value, kind): a kind of
    `_argument_problem`, optional if it ends in "?", or a list of choices. `unknown` is the caller's
    kwargs. While dbt parses, vars and query results may still be none, so errors wait for compiling.
#}
{% macro _valid_arguments(macro_name, unknown, arguments) %}
    {% set unsupported = atrisk._adapter_problem() %}
    {% set problems = [unsupported] if unsupported else [] %}
    {% for name in unknown %}
        {% do problems.append(
            "there is no argument `" ~ name ~ "`. Use one of: " ~ arguments
            | join(", ") ~ "."
        ) %}
    {% endfor %}
    {% for name, (value, kind) in arguments.items() %}
        {% set optional = kind is string and kind.endswith("?") %}
        {% if not (optional and value is none) %}
            {% set wanted = atrisk._argument_problem(
                value, kind.rstrip("?") if optional else kind
            ) %}
            {% if wanted and (value is undefined or value is none) %}
                {% do problems.append("`" ~ name ~ "` is missing. Pass " ~ wanted ~ ".") %}
            {% elif wanted %}
                {% do problems.append(
                    "`" ~ name ~ "` cannot be " ~ ([value] | string)[1:-1]
                    | truncate(80) ~ ". Pass " ~ wanted ~ "."
                ) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% if problems %} {% do atrisk._refuse(macro_name, problems[0]) %} {% endif %}
    {{ return(not problems) }}
{% endmacro %}

{% macro _refuse(macro_name, problem) %}
    {% if execute %}
        {% do exceptions.raise_compiler_error("atrisk." ~ macro_name ~ ": " ~ problem) %}
    {% endif %}
{% endmacro %}
