{#
    The one table of aggregates. For a feature it gives the `measures` that it is made from, and its `sql`, which
    reads them as MEASURE_WINDOW. A measure is a `value` of each event and how to `combine` two. In a window it is
    an exact difference of running totals if it `subtracts`, and the latest event's value if it `rises`.
    `only_if` is a quick test for the events that may have a value.
#}
{% macro _aggregate(feature) %}
    {% set x, w = feature.input or "happened", "_" ~ feature.window.suffix %}
    {% set count = {
        x
        ~ "_n": {
            "value": "case when " ~ x ~ " is not null then 1 end",
            "combine": "sum",
            "subtracts": true,
        }
    } %}
    {% set newest = {
        x
        ~ "_newest": {
            "value": "case when " ~ x ~ " is not null then happened end",
            "combine": "max",
            "rises": true,
            "counted_by": x ~ "_n",
        }
    } %}
    {% set latest = {
        "last_place": {
            "value": "place",
            "combine": "max",
            "rises": true,
            "counted_by": "happened_n",
        }
    } %}
    {% set parts, total = atrisk._exact_sum(x, w) %}
    {% set seen, today = atrisk._local_time(x ~ "_newest" ~ w), atrisk._date(
        atrisk._local_time("cutoff")
    ) %}
    {% set table = {
        "count": (count, "cast(" ~ x ~ "_n" ~ w ~ " as bigint)", 0),
        "sum": (parts, total, 0),
        "avg": (
            dict(parts, **count),
            atrisk._ratio(total, atrisk._double(x ~ "_n" ~ w)),
            none,
        ),
        "min": ({x ~ "_min": {"value": x, "combine": "min"}}, x ~ "_min" ~ w, none),
        "max": ({x ~ "_max": {"value": x, "combine": "max"}}, x ~ "_max" ~ w, none),
        "count_distinct": (
            {
                x
                ~ "_distinct": {
                    "value": count[x ~ "_n"].value,
                    "combine": "sum",
                    "once_per": x,
                }
            },
            "cast(" ~ x ~ "_distinct" ~ w ~ " as bigint)",
            0,
        ),
        "last": (latest, x, none),
        "days_until": (
            latest,
            atrisk._days_between(today, atrisk._date(atrisk._to_local(x, "timezone"))),
            none,
        ),
        "days_since_last": (
            newest,
            atrisk._days_between(atrisk._date(seen), today),
            none,
        ),
        "last_seen_at": (newest, seen, none),
    } %}
    {% if feature.aggregate not in table %}
        {% do exceptions.raise_compiler_error("atrisk: unknown aggregate " ~ feature.aggregate) %}
    {% endif %}
    {% set measures, sql, if_empty = table[feature.aggregate] %}
    {{ return(dict(feature, measures=measures, sql=sql, if_empty=if_empty)) }}
{% endmacro %}

{#
    The measures of a sum, and the sum from them. A double is a whole number of units of 2^-62, or if it is large
    of 2^-18, and a rest that is NULL for all but extreme values. Integers add up exactly, so neither the order
    of the rows nor a huge value beside them can change a digit.
#}
{% macro _exact_sum(x, w) %}
    {% set size, scale = "abs(" ~ x ~ ")", atrisk._double(2**62) %}
    {% set tiny, scaled = size ~ " < " ~ atrisk._double(2**-10), "(" ~ x ~ " * " ~ scale ~ ")" %}
    {% set rounded = "cast(" ~ scaled ~ " as bigint)" %}
    {% set units -%}
        case when {{ tiny }} then {{ rounded }} when {{ size }} < {{ 2**34 }} then {{ atrisk._wide_integer(scaled) }} end
    {%- endset %}
    {% set large -%}
        case when {{ size }} >= {{ 2**34 }} and {{ size }} < {{ scale }} then {{ atrisk._wide_integer("(" ~ x ~ " * " ~ 2**18 ~ ")") }} end
    {%- endset %}
    {% set rest -%}
        case when {{ tiny }} then nullif(({{ scaled }} - {{ rounded }}) / {{ scale }}, 0) when not {{ size }} < {{ scale }} then {{ x }} end
    {%- endset %}
    {% set extreme = "(" ~ x ~ " <> 0 and (" ~ tiny ~ " or not " ~ size ~ " < " ~ 2**34 ~ "))" %}
    {% set total -%}
        coalesce({{ atrisk._double(x ~ "_units" ~ w) }} / {{ scale }}, 0)
        + coalesce({{ atrisk._double(x ~ "_large" ~ w) }} / {{ 2**18 }}, 0)
        + coalesce({{ x }}_rest{{ w }}, 0)
    {%- endset %}
    {% set measures = {
        x ~ "_units": {"value": units, "combine": "sum", "subtracts": true},
        x ~ "_large": {"value": large, "combine": "sum", "only_if": extreme},
        x ~ "_rest": {"value": rest, "combine": "sum", "only_if": extreme},
    } %}
    {{ return((measures, total)) }}
{% endmacro %}

{# The measures that `features` need, each once, with its name and the windows that it is wanted in. #}
{% macro _measures(features) %}
    {% set measures = {} %}
    {% for feature in features %}
        {% for name, measure in feature.measures.items() %}
            {% set windows = measures[name].windows if name in measures else [] %}
            {% do measures.update(
                {
                    name: dict(
                        measure,
                        name=name,
                        only_if=measure.only_if or measure.value ~ " is not null",
                        windows=(
                            windows
                            if feature.window in windows
                            else windows + [feature.window]
                        ),
                    )
                }
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(measures.values() | list) }}
{% endmacro %}
