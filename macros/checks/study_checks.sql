{% macro study_checks(
    spells,
    horizon=none,
    features=none,
    sources=[],
    columns=[],
    weights_by=[],
    only=none
) %}
    {% if atrisk._valid_arguments(
        "study_checks",
        kwargs,
        {
            "spells": (spells, "relation"),
            "horizon": (horizon, "positive?"),
            "features": (features, "relation?"),
            "sources": (sources, "columns"),
            "columns": (columns, "columns"),
            "weights_by": (weights_by, "columns"),
            "only": (only, "columns?"),
        },
    ) %}
        {% if sources and features is none %}
            {% do atrisk._refuse(
                "study_checks",
                "`sources` names the sources of a feature model. Pass that model as `features`.",
            ) %}
        {% endif %}
        {% set topics = {
            "rows": (atrisk._row_checks, [spells]),
            "leaks": (atrisk._leak_checks, [spells, features, sources]),
            "outcome_feed": (atrisk._outcome_feed_checks, [spells]),
            "feature_feeds": (atrisk._feature_feed_checks, [spells, features, sources]),
            "follow_up": (atrisk._follow_up_checks, [spells, horizon]),
            "weights": (atrisk._weight_checks, [spells, horizon, weights_by]),
            "dropout": (atrisk._dropout_checks, [spells, horizon, features, columns]),
            "columns": (atrisk._column_checks, [spells, features, columns]),
        } %}
        {% set facts, findings = [], [] %}
        {% for topic in only or topics %}
            {% if topic in topics %}
                {% set checks = topics[topic][0](*topics[topic][1]) %}
                {% do facts.append(
                    "("
                    ~ (checks.facts or "select 1 as no_" ~ topic)
                    ~ "\n) as "
                    ~ topic
                    ~ "_facts"
                ) %}
                {% do findings.extend(checks.findings) %}
            {% else %}
                {% do atrisk._refuse(
                    "study_checks",
                    "`only` cannot hold '" ~ topic ~ "'. Use any of: " ~ topics
                    | join(", ") ~ ".",
                ) %}
            {% endif %}
        {% endfor %}
        select *
        from ({{ atrisk._findings(facts | join(" cross join "), findings) }}) as study_checks
    {% endif %}
{% endmacro %}

{# A topic's checks when an input that they need was not given. #}
{% macro _skipped(signatures, sentence) %}
    {% set findings = [] %}
    {% for signature in signatures %}
        {% do findings.append(
            {
                "signature": signature,
                "statistic": "null",
                "verdicts": [("true", "skipped", sentence)],
            }
        ) %}
    {% endfor %}
    {{ return({"facts": none, "findings": findings}) }}
{% endmacro %}
