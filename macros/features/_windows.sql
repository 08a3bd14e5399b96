{#
    A window runs from its `start` to its `end`, each an interval before the cutoff. No start is all time, and no end
    is the cutoff itself. `previous` adds the window before each limited one.
#}
{% macro _feature_windows(windows, previous=false) %}
    {% set spans = [] %}
    {% for text in (windows if atrisk._is_list(windows) and windows | length <= 50 else [none]) %}
        {% set interval = atrisk._interval(text) if text is string else none %}
        {% if text == "all" %} {% do spans.append({"suffix": "all", "start": none, "end": none}) %}
        {% elif interval and interval.months <= 12000 %}
            {% do spans.append({"suffix": interval.suffix, "start": interval, "end": none}) %}
            {% if previous %}
                {% set twice = dict(
                    interval,
                    count=2 * interval.count,
                    days=2 * interval.days,
                    months=2 * interval.months,
                ) %}
                {% do spans.append(
                    {"suffix": "prev_" ~ interval.suffix, "start": twice, "end": interval}
                ) %}
            {% endif %}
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

{# The windows of any of `measures`. #}
{% macro _windows_of(measures) %}
    {% set windows = [] %}
    {% for measure in measures %}
        {% for window in measure.windows if window not in windows %}
            {% do windows.append(window) %}
        {% endfor %}
    {% endfor %}
    {{ return(windows) }}
{% endmacro %}

{# The microsecond that lies `interval` before the column cutoff, in the column timezone. #}
{% macro _edge(interval) -%}
    {% if not interval %} {{ return("cutoff") }} {% endif -%}
    {% set by_calendar = atrisk._micros(
        atrisk._moved_back(atrisk._from_micros("cutoff"), interval)
    ) -%}
    {% if interval.months -%} {{ by_calendar }}
    {%- elif interval.days -%}
        case
            when timezone = 'UTC'
            then cutoff - {{ interval.days * 86400000000 }}
            else {{ by_calendar }}
        end
    {%- else -%} (cutoff - {{ interval.count * 3600000000 }})
    {%- endif %}
{%- endmacro %}

{# A relation that numbers `items` from 0, as `name`; and the SQL that picks the item by its number. #}
{% macro _numbering(items, name) -%}
    {{ atrisk._each(range(items | length) | list, name) }}
{%- endmacro %}

{% macro _by_number(items, name) -%}
    case {{ name }} {% for item in items %} when {{ loop.index0 }} then {{ item }} {% endfor %} end
{%- endmacro %}
