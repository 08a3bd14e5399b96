{# Stops before `relation` is expanded to more rows than the limit. Always true otherwise. #}
{% macro _within_row_limit(macro_name, relation, rows, remedy) -%}
    (
        select
            {{
                atrisk._stop_if(
                    "sum(" ~ atrisk._double(rows) ~ ") > 2000000000",
                    "atrisk." ~ macro_name ~ ": this would make over 2 billion rows. " ~ remedy,
                )
            }}
        from {{ relation }}
    )
    <> 1
{%- endmacro %}
