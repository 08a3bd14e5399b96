{# Describes a table of events for `features_as_of`, which writes the SQL. #}
{% macro event_features(
    relation,
    name,
    id,
    at,
    windows=["all"],
    sum=[],
    avg=[],
    min=[],
    max=[],
    count_distinct=[],
    last=[],
    where=none,
    known_at=none,
    lag=none,
    tie_break=none,
    on="subject_id",
    previous=false,
    per={},
    days_until=[]
) %}
    {% if not atrisk._valid_arguments(
        "event_features",
        kwargs,
        {
            "relation": (relation, "relation"),
            "name": (name, "name"),
            "id": (id, "expression"),
            "at": (at, "expression"),
            "windows": (windows, [windows]),
            "sum": (sum, "columns"),
            "avg": (avg, "columns"),
            "min": (min, "columns"),
            "max": (max, "columns"),
            "count_distinct": (count_distinct, "columns"),
            "last": (last, "columns"),
            "where": (where, "expression?"),
            "known_at": (known_at, "expression?"),
            "lag": (lag, "interval?"),
            "tie_break": (tie_break, "expression?"),
            "on": (on, "expression"),
            "previous": (previous, "boolean"),
            "per": (per, "values"),
            "days_until": (days_until, "columns"),
        },
    ) %}
        {{ return(none) }}
    {% endif %}

    {% set spans, all_time = (
        atrisk._feature_windows(windows, previous),
        atrisk._feature_windows(["all"])[0],
    ) %}
    {% set given, times = {"happened_given": at}, {"happened": "at"} %}
    {% if known_at %}
        {% do given.update(known_given=known_at) %} {% do times.update(known="known_at") %}
    {% endif %}
    {% if tie_break and (last or days_until) %}
        {% do given.update(tie_break=tie_break) %}
    {% endif %}

    {# A subset is the start of its features' names, and the condition on its rows. #}
    {% set subsets = [(name, none)] %}
    {% for column, values in per.items() %}
        {% for value in values %}
            {% set literal = atrisk._text(value) if value is string else value | lower %}
            {% do subsets.append((name ~ "_" ~ value, "(" ~ column ~ ") = " ~ literal)) %}
        {% endfor %}
    {% endfor %}

    {% set features, inputs = [], {} %}
    {% for prefix, condition in subsets %}
        {% for aggregate, columns, within in [
            ("count", [none], spans),
            ("sum", sum, spans),
            ("avg", avg, spans),
            ("min", min, spans),
            ("max", max, spans),
            ("count_distinct", count_distinct, spans),
            ("last", [] if condition else last, [none]),
            ("days_until", [] if condition else days_until, [none]),
            ("days_since_last", [none], [none]),
        ] %}
            {% for text in columns %}
                {% set column = atrisk._column(text) if text else {"sql": "1", "name": ""} %}
                {% set value = (
                    atrisk._double(column.sql)
                    if aggregate in ("sum", "avg")
                    else column.sql
                ) %}
                {% set sql = (
                    "case when " ~ condition ~ " then " ~ value ~ " end"
                    if condition
                    else value
                ) %}
                {% set key, stem = (aggregate == "days_until") ~ sql, "value_" ~ (
                    inputs | length + 1
                ) %}
                {% if (text or condition) and key not in inputs %}
                    {% do inputs.update(
                        {key: stem ~ ("_latest" if aggregate == "days_until" else "")}
                    ) %}
                    {% do given.update(
                        {stem ~ ("_given" if aggregate == "days_until" else ""): sql}
                    ) %}
                    {% if aggregate == "days_until" %}
                        {% do times.update({stem: "days_until"}) %}
                    {% endif %}
                {% endif %}
                {% for window in within %}
                    {% set parts = [prefix, aggregate, column.name, window.suffix if window] | select | list %}
                    {% set input = inputs[key] if text or condition else none %}
                    {% do features.append(
                        atrisk._aggregate(
                            {
                                "name": atrisk._feature_name(parts),
                                "aggregate": aggregate,
                                "window": window or all_time,
                                "input": input,
                            }
                        )
                    ) %}
                {% endfor %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do features.append(
        atrisk._aggregate(
            {
                "name": atrisk._last_seen_name(name),
                "aggregate": "last_seen_at",
                "window": all_time,
            }
        )
    ) %}

    {{
        return(
            {
                "kind": "events",
                "name": name,
                "relation": relation,
                "id": id,
                "where": where,
                "given": given,
                "times": times,
                "inputs": inputs.values() | list,
                "on": on,
                "lag": atrisk._interval(lag) if lag else none,
                "features": features,
            }
        )
    }}
{% endmacro %}
