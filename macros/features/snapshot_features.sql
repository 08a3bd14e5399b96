{# Describes a table of versions for `features_as_of`, which writes the SQL. #}
{% macro snapshot_features(
    relation,
    name,
    id,
    columns,
    valid_from="dbt_valid_from",
    valid_to="dbt_valid_to",
    on="subject_id"
) %}
    {% if not atrisk._valid_arguments(
        "snapshot_features",
        kwargs,
        {
            "relation": (relation, "relation"),
            "name": (name, "name"),
            "id": (id, "expression"),
            "columns": (columns, "columns"),
            "valid_from": (valid_from, "expression"),
            "valid_to": (valid_to, "expression"),
            "on": (on, "expression"),
        },
    ) %}
        {{ return(none) }}
    {% endif %}

    {% set given, features = {
        "source_id": id,
        "opened_given": valid_from,
        "closed_given": valid_to,
    }, [] %}
    {% for text in columns %}
        {% set column, input = atrisk._column(text), "value_" ~ loop.index %}
        {% do given.update({input: column.sql}) %}
        {% do features.append(
            {
                "name": atrisk._feature_name([name, column.name]),
                "aggregate": "version",
                "input": input,
            }
        ) %}
    {% endfor %}
    {% do features.append({"name": atrisk._last_seen_name(name), "aggregate": "last_seen_at"}) %}

    {{
        return(
            {
                "kind": "snapshot",
                "name": name,
                "relation": relation,
                "where": none,
                "given": given,
                "on": on,
                "lag": none,
                "features": features,
            }
        )
    }}
{% endmacro %}
