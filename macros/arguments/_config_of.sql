{# The config of the model or snapshot that builds `relation`. Empty while parsing, and for any other relation. #}
{% macro _config_of(relation) %}
    {% if execute and relation is not string and graph is defined and graph %}
        {% set built, inlined = relation | string, "__dbt__cte__" %}
        {% for node in graph.nodes.values() if node.resource_type in ("model", "snapshot") %}
            {% if built == (node.relation_name or inlined ~ node.alias) %}
                {{ return(node.config) }}
            {% endif %}
        {% endfor %}
    {% endif %}
    {{ return({}) }}
{% endmacro %}
