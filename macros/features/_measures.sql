{#
    The measures that a source's features are made from. `sql` aggregates events and `combine` merges
    two results. One that `subtracts` is, in a window, an exact difference of running totals; one that
    `rises` is its own running maximum. Neither holds where rows arrive out of order.
#}
{% macro _measures(source) %}
    {% set measures, in_order = {}, "known_given" not in source.given %}
    {% for feature in source.features if feature.aggregate != "count_distinct" %}
        {% set kind, input, needs = feature.aggregate, feature.input, {} %}
        {% if kind == "count" %} {% do needs.update(n_rows=("count(*)", "sum", in_order)) %}
        {% elif kind in ("sum", "avg") %}
            {% set whole, fraction, rest = atrisk._exact_parts(input) %}
            {% do needs.update(
                {
                    input
                    ~ "_whole": ("sum(" ~ atrisk._widened(whole) ~ ")", "sum", in_order),
                    input
                    ~ "_fraction": (
                        "sum(" ~ atrisk._widened(fraction) ~ ")",
                        "sum",
                        in_order,
                    ),
                    input ~ "_rest": ("sum(" ~ rest ~ ")", "sum", false),
                }
            ) %}
            {% if kind == "avg" %}
                {% do needs.update({input ~ "_n": ("count(" ~ input ~ ")", "sum", in_order)}) %}
            {% endif %}
        {% elif kind in ("min", "max") %}
            {% do needs.update({input ~ "_" ~ kind: (kind ~ "(" ~ input ~ ")", kind, false)}) %}
        {% elif kind == "last" %} {% do needs.update(last_place=("max(place)", "max", false)) %}
        {% else %} {% do needs.update(newest=("max(happened)", "max", false)) %}
        {% endif %}
        {% for name, (sql, combine, subtracts) in needs.items() %}
            {% do measures.update(
                {
                    name: {
                        "name": name,
                        "sql": sql,
                        "combine": combine,
                        "subtracts": subtracts,
                        "rises": in_order and not feature.window,
                        "windows": (
                            source.windows
                            if feature.window
                            else atrisk._feature_windows(["all"])
                        ),
                    }
                }
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(measures.values() | list) }}
{% endmacro %}

{#
    A double as whole + fraction / 2^62 + rest. Integers add up exactly, so neither the order of the
    rows nor a huge value beside them can change a digit. The rest is NULL for all but extreme values.
#}
{% macro _exact_parts(value) %}
    {% set scale = atrisk._double(2**62) %}
    {% set fits, whole = "abs(" ~ value ~ ") < " ~ scale, "cast(" ~ value ~ " as bigint)" %}
    {% set scaled = "(" ~ value ~ " - " ~ whole ~ ") * " ~ scale %}
    {% set fraction = "cast(" ~ scaled ~ " as bigint)" %}
    {% set rest -%}
        case
            when not {{ fits }} then {{ value }}
            when abs({{ value }}) < {{ atrisk._double(2**-10) }}
            then nullif(({{ scaled }} - {{ fraction }}) / {{ scale }}, 0)
        end
    {%- endset %}
    {{
        return(
            (
                "case when " ~ fits ~ " then " ~ whole ~ " end",
                "case when " ~ fits ~ " then " ~ fraction ~ " end",
                rest,
            )
        )
    }}
{% endmacro %}

{# A feature's SQL, from the columns MEASURE_SUFFIX and the latest event's inputs. #}
{% macro _feature_from_measures(feature) -%}
    {% set kind, input = feature.aggregate, feature.input -%}
    {% set suffix = feature.window.suffix if feature.window else "all" -%}
    {% if kind == "count" -%} cast(n_rows_{{ suffix }} as bigint)
    {%- elif kind in ("sum", "avg") -%}
        {% set total -%}
            coalesce(
                {{ atrisk._double(input ~ "_whole_" ~ suffix) }}
                + {{ atrisk._double(input ~ "_fraction_" ~ suffix) }} / {{ atrisk._double(2**62) }},
                0
            ) + coalesce({{ input }}_rest_{{ suffix }}, 0)
        {%- endset -%}
        {{
            (
                total
                if kind == "sum"
                else atrisk._ratio(total, atrisk._double(input ~ "_n_" ~ suffix))
            )
        }}
    {%- elif kind in ("min", "max") -%} {{ input }}_{{ kind }}_{{ suffix }}
    {%- elif kind == "count_distinct" -%} cast({{ input }}_distinct_{{ suffix }} as bigint)
    {%- elif kind == "last" -%} {{ input }}
    {%- elif kind == "last_seen_at" -%} {{ atrisk._local_time("newest_all") }}
    {%- else -%}
        {{
            atrisk._days_between(
                atrisk._date(atrisk._local_time("newest_all")),
                atrisk._date(atrisk._local_time("cutoff")),
            )
        }}
    {%- endif %}
{%- endmacro %}
