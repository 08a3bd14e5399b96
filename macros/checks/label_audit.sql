{% macro label_audit(
    relation,
    label,
    origin,
    as_of,
    horizon=none,
    unit="day",
    event=none,
    weight=none,
    subject=none,
    features=[],
    group_by=[],
    other_columns=[],
    timezone="UTC"
) %}
    {% if atrisk._valid_arguments(
        "label_audit",
        kwargs,
        {
            "relation": (relation, "relation"),
            "label": (label, "expression"),
            "origin": (origin, "expression"),
            "as_of": (as_of, "date"),
            "horizon": (horizon, "positive?"),
            "unit": (unit, "unit"),
            "event": (event, "expression?"),
            "weight": (weight, "expression?"),
            "subject": (subject, "expression?"),
            "features": (features, "columns"),
            "group_by": (group_by, "columns"),
            "other_columns": (other_columns, "columns"),
            "timezone": (timezone, "timezone"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._label_audit_query(
                    relation,
                    label,
                    origin,
                    as_of,
                    horizon,
                    unit,
                    event,
                    weight,
                    subject,
                    features,
                    group_by,
                    other_columns,
                    timezone,
                )
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _label_audit_query(
    relation,
    label,
    origin,
    as_of,
    horizon,
    unit,
    event,
    weight,
    subject,
    features,
    group_by,
    other_columns,
    timezone
) %}
    {% set groups = atrisk._groups(
        "label_audit",
        group_by,
        [
            "signature",
            "failed",
            "statistic",
            "message",
            "status",
            "table_rate",
            "correct_rate",
        ],
    ) %}
    {% set columns = atrisk._kept("label_audit", features + other_columns) %}
    {% set extra = {
        "read": columns.read ~ (", " ~ subject ~ " as subject_id" if subject else ""),
        "carry": columns.carry ~ (", subject_id" if subject else ""),
    } %}
    {% set topics = ["label_counts", "trends"] + (["feature_scan"] if columns.names else []) %}
    select *
    from
        (
            with
                audited as (
                    {{
                        atrisk._audited_rows(
                            relation,
                            label,
                            origin,
                            as_of,
                            unit,
                            event,
                            weight,
                            timezone,
                            groups,
                            extra,
                        )
                    }}
                ),

                cells as ({{ atrisk._audited_cells("audited", unit, groups) }}),

                judged as ({{ atrisk._judged_cells("cells", horizon, unit, groups) }}),

                label_counts as ({{ atrisk._label_counts("judged", horizon, event, groups) }}),

                trends as ({{ atrisk._trends("judged", "audited" if subject, groups) }}),

                {% if columns.names %}
                    feature_scan as (
                        {{
                            atrisk._feature_scan(
                                "audited", columns, features | length, event, groups
                            )
                        }}
                    ),
                {% endif %}

                facts as (
                    select
                        label_counts.*,
                        {{ atrisk._trend_columns() | join(", ") }}
                        {% if columns.names %}
                            , {{ atrisk._feature_scan_columns() | join(", ") }}
                        {% endif %}
                    from label_counts
                    {% for topic in topics[1:] %}
                        left join
                            {{ topic }}
                            on {{ atrisk._matching("label_counts", topic, groups.aliases) }}
                    {% endfor %}
                ),

                concluded as ({{ atrisk._conclusions("facts", horizon, unit, event) }})

                {{
                    atrisk._findings(
                        "concluded",
                        atrisk._label_findings(horizon, unit, event, weight)
                        + atrisk._feature_findings(columns.names),
                        groups,
                        ", table_rate, correct_rate",
                    )
                }}
        ) as label_audit
{% endmacro %}
