{% macro spark___types() %}
    {{
        return(
            {
                "adapters": ["spark", "databricks"],
                "double": "double",
                "text": "string",
                "timestamp": "timestamp_ntz",
                "zoned": "timestamp",
            }
        )
    }}
{% endmacro %}

{# Spark reads backslash escapes, and substitutes ${...} even inside a literal. #}
{% macro spark___text(value) %}
    {{
        return(
            "'" ~ value
            | replace("\\", "\\\\")
            | replace("'", "\\'")
            | replace("$", "\\u0024") ~ "'"
        )
    }}
{% endmacro %}

{% macro spark___matches(text, pattern) %} {{ text }} rlike {{ pattern }} {% endmacro %}

{% macro spark___days_between(first_date, last_date) %}
    datediff({{ last_date }}, {{ first_date }})
{% endmacro %}

{% macro spark___micros(moment) %}
    timestampdiff(microsecond, cast('1970-01-01' as timestamp_ntz), {{ moment }})
{% endmacro %}

{% macro spark___from_micros(micros) %}
    (cast('1970-01-01' as timestamp_ntz) + {{ micros }} * interval '0.000001' second)
{% endmacro %}

{% macro spark___time_type(value) %}
    case
        typeof({{ value }})
        when 'date'
        then 'date'
        when 'timestamp_ntz'
        then 'naive'
        when 'timestamp'
        then 'zoned'
    end
{% endmacro %}

{% macro spark___naive(value) %} cast({{ value }} as timestamp_ntz) {% endmacro %}

{% macro spark___zoned_in_utc(value) %}
    {{ atrisk._from_micros("unix_micros(cast(" ~ value ~ " as timestamp))") }}
{% endmacro %}

{% macro spark___change_zone(moment, from_zone, to_zone) %}
    convert_timezone({{ from_zone }}, {{ to_zone }}, {{ moment }})
{% endmacro %}

{% macro spark___series(first, last) %}
    explode(case when {{ first }} <= {{ last }} then sequence({{ first }}, {{ last }}) end)
{% endmacro %}

{% macro spark___join_integers(value) %}
    array_join(sort_array(collect_list({{ value }})), ',')
{% endmacro %}

{% macro spark___split(text) %} explode(split({{ text }}, ',')) {% endmacro %}

{% macro spark___stop_if(condition, message) %}
    case when {{ condition }} then raise_error({{ message }}) else 0 end
{% endmacro %}

{% macro spark___except(columns) %}
    except
    ({{ columns }})
{% endmacro %}

{% macro spark___inlined() %} {% endmacro %}
