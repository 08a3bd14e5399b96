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
    on="subject_id"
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
        },
    ) %}
        {{ return(none) }}
    {% endif %}

    {% set spans = atrisk._feature_windows(windows) %}
    {% set given = {"source_id": id, "happened_given": at} %}
    {% if known_at %} {% do given.update(known_given=known_at) %} {% endif %}
    {% if tie_break and last %} {% do given.update(tie_break=tie_break) %} {% endif %}

    {% set features, inputs = [], {} %}
    {% for window in spans %}
        {% do features.append(
            {
                "name": atrisk._feature_name([name, "count", window.suffix]),
                "aggregate": "count",
                "window": window,
            }
        ) %}
    {% endfor %}
    {% for aggregate, columns in {
        "sum": sum,
        "avg": avg,
        "min": min,
        "max": max,
        "count_distinct": count_distinct,
        "last": last,
    }.items() %}
        {% for text in columns %}
            {% set column = atrisk._column(text) %}
            {% set sql = (
                atrisk._double(column.sql) if aggregate in ("sum", "avg") else column.sql
            ) %}
            {% set input = inputs.setdefault(sql, "value_" ~ (inputs | length + 1)) %}
            {% do given.update({input: sql}) %}
            {% for window in ([none] if aggregate == "last" else spans) %}
                {% set parts = [name, aggregate, column.name] + (
                    [window.suffix] if window else []
                ) %}
                {% do features.append(
                    {
                        "name": atrisk._feature_name(parts),
                        "aggregate": aggregate,
                        "window": window,
                        "input": input,
                    }
                ) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do features.append(
        {
            "name": atrisk._feature_name([name, "days_since_last"]),
            "aggregate": "days_since_last",
        }
    ) %}
    {% do features.append({"name": atrisk._last_seen_name(name), "aggregate": "last_seen_at"}) %}

    {{
        return(
            {
                "kind": "events",
                "name": name,
                "relation": relation,
                "where": where,
                "given": given,
                "on": on,
                "lag": atrisk._interval(lag) if lag else none,
                "windows": spans,
                "features": features,
            }
        )
    }}
{% endmacro %}

{# Each window with its suffix, its interval (none for "all") and its number (0 for "all"). #}
{% macro _feature_windows(windows) %}
    {% set spans = [] %}
    {% for text in (windows if atrisk._is_list(windows) and windows | length <= 50 else [none]) %}
        {% set interval = atrisk._interval(text) if text is string else none %}
        {% if text == "all" %}
            {% do spans.append({"suffix": "all", "interval": none, "number": 0}) %}
        {% elif interval and interval.months <= 12000 %}
            {% do spans.append(
                {"suffix": interval.suffix, "interval": interval, "number": loop.index}
            ) %}
        {% else %}
            {% do atrisk._refuse(
                "event_features",
                "`windows` cannot be " ~ ([windows] | string)[1:-1]
                | truncate(80)
                ~ ". Pass a list such as ['30 days', '6 months', 'all'], with up to 50 windows of up to 1,000 years.",
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(spans) }}
{% endmacro %}
