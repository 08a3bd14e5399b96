{# The findings that can be accepted: true for those that name columns. Wrong labels and proven leaks cannot be. #}
{% macro _acceptable() %}
    {{
        return(
            {
                "feature_stands_in_for_time": true,
                "feature_measured_after_event": true,
                "feature_updated_in_place": true,
                "dropout_depends_on_features": true,
                "late_entry": false,
                "stale_features": false,
                "thin_risk_set": false,
                "heavy_dropout": false,
                "horizon_inside_inactivity_gap": false,
                "large_weights": false,
                "small_effective_size": false,
            }
        )
    }}
{% endmacro %}

{% macro _valid_acceptances(accept) %}
    {% set acceptable, problems = atrisk._acceptable(), [] %}
    {% for signature, given in (accept.items() if accept is mapping else [(none, none)]) %}
        {% set by_column = acceptable.get(signature) %}
        {% if by_column is none %}
            {% do problems.append(
                "`accept` must map findings to reasons, and only these can be accepted: "
                ~ acceptable
                | join(", ") ~ "."
            ) %}
        {% elif by_column != (given is mapping) or not atrisk._all_of_kind(
            given.values() | list if by_column else [given], "text", 1, 10000
        ) %}
            {% do problems.append(
                "accept "
                ~ signature
                ~ " with a reason, as {"
                ~ signature
                ~ ": "
                ~ ("{column: 'why'}" if by_column else "'why'")
                ~ "}."
            ) %}
        {% endif %}
    {% endfor %}
    {% if problems %} {% do atrisk._refuse("study_checks", problems[0]) %} {% endif %}
    {{ return(not problems) }}
{% endmacro %}

{#
    A select list for a finding about columns: NAME, those that meet `condition` and are not accepted,
    and NAME_accepted, the others with their reasons.
#}
{% macro _columns_found(name, condition, columns, reasons) -%}
    {% set numbers, listed = [0], [] -%}
    {% for column in columns -%}
        {% set plain, number = column | trim('"`'), loop.index -%}
        {% set own = [] -%}
        {% for accepted, reason in (reasons or {}).items() if accepted | string | lower == plain | lower -%}
            {% do numbers.append(number) -%} {% do own.append(" (" ~ reason ~ ")") -%}
        {% endfor -%}
        {% do listed.append(plain ~ own | join) -%}
    {% endfor -%}
    {% set among = " in (" ~ numbers | join(", ") ~ ")" -%}
    {{ atrisk._names_where("(" ~ condition ~ ") and feature not" ~ among, "feature", columns) }}
    as {{ name }},
    {{
        (
            atrisk._names_where("(" ~ condition ~ ") and feature" ~ among, "feature", listed)
            if reasons
            else atrisk._as_text("null")
        )
    }} as {{ name }}_accepted
{%- endmacro %}

{# A finding's `accepted` names the fact that lists its accepted columns. Each stays in the message. #}
{% macro _with_acceptances(findings, accept) %}
    {% set amended = [] %}
    {% for finding in findings %}
        {% set verdicts, reason = [], accept.get(finding.signature) %}
        {% for condition, status, sentence in finding.verdicts %}
            {% if reason is string and status == "warning" %}
                {% do verdicts.append(
                    (condition, "accepted", (sentence, " Accepted: " ~ reason))
                ) %}
            {% else %}
                {% if reason is mapping and finding.get("accepted") and status != "skipped" %}
                    {% set listing = "Accepted: [" ~ finding.accepted ~ " text]." %}
                    {% do verdicts.append(
                        (
                            "(" ~ condition ~ ") and " ~ finding.accepted ~ " is not null",
                            "accepted" if status == "passed" else status,
                            listing if status == "passed" else sentence ~ " " ~ listing,
                        )
                    ) %}
                {% endif %}
                {% do verdicts.append((condition, status, sentence)) %}
            {% endif %}
        {% endfor %}
        {% do amended.append(dict(finding, verdicts=verdicts)) %}
    {% endfor %}
    {{ return(amended) }}
{% endmacro %}
