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

    {% if valid_from == "dbt_valid_from" and valid_to == "dbt_valid_to" and atrisk._stamped_by_dbt(
        relation
    ) %}
        {% set zoned = " as " ~ atrisk._type("zoned") ~ ")" %}
        {% set valid_from, valid_to = "cast(dbt_valid_from" ~ zoned, "cast(dbt_valid_to" ~ zoned %}
    {% endif %}
    {% set given, features = {
        "opened_given": valid_from,
        "closed_given": valid_to,
        "is_deleted": "coalesce(lower("
        ~ atrisk._as_text("dbt_is_deleted")
        ~ ") = 'true', false)",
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
                "id": id,
                "where": none,
                "given": given,
                "on": on,
                "lag": none,
                "features": features,
            }
        )
    }}
{% endmacro %}

{# The `check` strategy stamps versions with the connection's clock and no zone, whatever the study's zone is. #}
{% macro _stamped_by_dbt(relation) %}
    {% set config = atrisk._config_of(relation) %}
    {{ return(config.get("strategy") == "check" and not config.get("updated_at")) }}
{% endmacro %}
