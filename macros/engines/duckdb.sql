{% macro duckdb___types() %}
    {{
        return(
            {
                "adapters": ["duckdb"],
                "double": "double",
                "text": "varchar",
                "timestamp": "timestamp",
                "zoned": "timestamptz",
            }
        )
    }}
{% endmacro %}

{% macro duckdb___matches(text, pattern) %} regexp_matches({{ text }}, {{ pattern }}) {% endmacro %}

{% macro duckdb___micros(moment) %} epoch_us({{ moment }}) {% endmacro %}

{% macro duckdb___from_micros(micros) %} make_timestamp({{ micros }}) {% endmacro %}

{% macro duckdb___time_type(value) %}
    case
        when typeof({{ value }}) = 'DATE'
        then 'date'
        when typeof({{ value }}) like 'TIMESTAMP%Z%'
        then 'zoned'
        when typeof({{ value }}) like 'TIMESTAMP%'
        then 'naive'
    end
{% endmacro %}

{% macro duckdb___naive(value) %}
    case
        when typeof({{ value }}) = 'VARCHAR'
        then try_cast(trim(cast({{ value }} as varchar)) as timestamp)
        else {{ atrisk._finite("try_cast(" ~ value ~ " as timestamp)", "timestamp") }}
    end
{% endmacro %}

{% macro duckdb___zoned_in_utc(value) %}
    make_timestamp(
        epoch_us({{ atrisk._finite("try_cast(" ~ value ~ " as timestamptz)", "timestamptz") }})
    )
{% endmacro %}

{% macro duckdb___series(first, last) %}
    unnest(generate_series({{ first }}, {{ last }}))
{% endmacro %}

{% macro duckdb___join_integers(value) %}
    array_to_string(list_sort(list({{ value }})), ',')
{% endmacro %}

{% macro duckdb___stop_if(condition, message) %}
    case when {{ condition }} then error({{ message }}) else 0 end
{% endmacro %}

{% macro duckdb___except(columns) %} exclude ({{ columns }}) {% endmacro %}
