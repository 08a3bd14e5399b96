{# None if `value` is of this kind; otherwise what to pass instead. #}
{% macro _argument_problem(value, kind) %}
    {% set text = value is string and value | trim != "" %}
    {% set items = value if atrisk._is_list(value) else none %}

    {% if kind is not string %}
        {% set ok = value is defined and value in kind %}
        {% set wanted = "one of: " ~ kind | join(", ") %}
    {% elif kind == "relation" %}
        {% set ok = text or (value is defined and value.identifier is defined) %}
        {% set wanted = "a ref(), a source() or the name of a CTE" %}
    {% elif kind == "expression" %}
        {% set ok, wanted = text, "a column or SQL expression, in quotes" %}
    {% elif kind == "text" %} {% set ok, wanted = text, "some text, in quotes" %}
    {% elif kind == "name" %}
        {% set ok = text and atrisk._whole_match("[A-Za-z][A-Za-z0-9_]*", value) %}
        {% set wanted = "a name made of letters, digits and underscores" %}
    {% elif kind == "boolean" %} {% set ok, wanted = value is boolean, "true or false" %}
    {% elif kind == "unit" %}
        {{ return(atrisk._argument_problem(value, ["hour", "day", "week", "month", "year"])) }}
    {% elif kind == "timezone" %}
        {# dbt 2 has no list of zones, and raises its own error for an unknown one. #}
        {% set zones = modules.pytz.all_timezones_set %}
        {% set ok = text and (
            value in zones
            if zones is defined
            else modules.pytz.timezone(value) is not none
        ) %}
        {% set wanted = "a time zone's name, such as 'America/New_York'" %}
    {% elif kind == "date" %}
        {% set looks_like_date = text and modules.re.match("[\\s0-9./:TZ+-]*$", value) %}
        {% set ok = atrisk._is_date(value) or (text and not looks_like_date) %}
        {% set wanted = "a real ISO date in quotes, such as '2025-12-31', or a SQL expression" %}
    {% elif kind in ("interval", "calendar interval") %}
        {% set interval = atrisk._interval(value) if text else none %}
        {% set ok = interval and (kind == "interval" or interval.unit != "hour") %}
        {% set wanted = (
            "a whole number of "
            ~ ("hours, " if kind == "interval" else "")
            ~ "days, weeks, months or years, such as '30 days'"
        ) %}
    {% elif kind == "time" %}
        {% set ok, wanted = atrisk._is_number(value) and value >= 0, "a number that is 0 or more" %}
    {% elif kind == "positive" %}
        {% set ok, wanted = atrisk._is_number(value) and value > 0, "a number above 0" %}
    {% elif kind == "count" %}
        {% set ok = atrisk._is_number(value) and value >= 1 and value == value | int %}
        {% set wanted = "a whole number above 0" %}
    {% elif kind == "horizons" %}
        {% set ok = atrisk._all_of_kind(items or [value], "positive", 1, 1000) %}
        {% set wanted = "a number above 0, or a list of up to 1,000 of them" %}
    {% elif kind == "times" %}
        {% set ok = atrisk._all_of_kind(items, "time", 1, 10000) %}
        {% set wanted = "a list of up to 10,000 numbers that are 0 or more" %}
    {% elif kind == "columns" %}
        {% set ok = atrisk._all_of_kind(items, "column", 0, 10000) %}
        {% set wanted = "a list of columns, such as ['plan']; name an expression with `as`" %}
    {% elif kind == "column" %}
        {% set ok = text and atrisk._column(value) %}
        {% set wanted = "a column, or an expression named with `as`" %}
    {% elif kind == "values" %}
        {% set ok = (
            value is mapping
            and atrisk._all_of_kind(value.keys() | list, "text", 0, 20)
            and atrisk._all_of_kind(value.values() | list, "literals", 0, 20)
        ) %}
        {% set wanted = "up to 20 columns, each with up to 100 values, such as {'topic': ['billing', 'bug']}" %}
    {% elif kind == "literals" %}
        {% set ok, wanted = atrisk._all_of_kind(items, "literal", 1, 100), "a list of values" %}
    {% elif kind == "literal" %}
        {% set ok, wanted = (
            text or value is boolean or atrisk._is_number(value),
            "a text or a number",
        ) %}
    {% elif kind == "causes" %}
        {% set ok = (
            value is mapping
            and "event" not in value
            and atrisk._all_of_kind(
                value.keys() | list + value.values() | list, "text", 0, 200
            )
        ) %}
        {% set wanted = "up to 100 causes with their SQL, such as {'prepaid': 'prepaid_at'}, none called 'event'" %}
    {% else %} {% do exceptions.raise_compiler_error("atrisk: unknown kind of argument " ~ kind) %}
    {% endif %}
    {{ return(none if ok else wanted) }}
{% endmacro %}

{% macro _all_of_kind(items, kind, fewest, most) %}
    {% if items is none or items | length < fewest or items | length > most %}
        {{ return(false) }}
    {% endif %}
    {% for item in items %}
        {% if atrisk._argument_problem(item, kind) %} {{ return(false) }} {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{% macro _is_list(value) %}
    {{
        return(
            value is defined
            and value is sequence
            and value is not string
            and value is not mapping
        )
    }}
{% endmacro %}

{% macro _is_number(value) %}
    {{ return(value is number and value is not boolean and value | abs < 1e15) }}
{% endmacro %}

{% macro _is_date(value) %}
    {{
        return(
            value is defined
            and atrisk._whole_match(atrisk._date_patterns() | join("|"), value | string)
            is not none
        )
    }}
{% endmacro %}

{# `re.fullmatch`, whose result has no groups in dbt 2. #}
{% macro _whole_match(pattern, text, flags="") %}
    {{ return(modules.re.match(flags ~ "(?:" ~ pattern ~ ")(?![\\s\\S])", text) or none) }}
{% endmacro %}
