{# In a select with few rows: a number above 0 for each combination of `keys`. #}
{% macro _key_number(keys) %}
    {{ return(adapter.dispatch("_key_number", "atrisk")(keys) | trim) }}
{% endmacro %}

{% macro default___key_number(keys) %}
    cast(dense_rank() over (order by {{ keys | join(", ") }}) as int)
{% endmacro %}

{# A 62-bit hash, which any row can work out alone. It skips NULLs, so they are marked. #}
{% macro spark___key_number(keys) %}
    1 + shiftrightunsigned(
        xxhash64({{ keys | join(" is null, ") }} is null, {{ keys | join(", ") }}), 2
    )
{% endmacro %}

{#
    Follows `from`: `relation` with the `numbers` ({name: its keys}) that `_key_number` gave in
    `numbered`, which has one row for each combination of `keys`.
#}
{% macro _with_key_numbers(relation, numbered, keys, numbers) %}
    {{
        return(
            adapter.dispatch("_with_key_numbers", "atrisk")(relation, numbered, keys, numbers)
        )
    }}
{% endmacro %}

{% macro default___with_key_numbers(relation, numbered, keys, numbers) %}
    {{ relation }}
    left join {{ atrisk._small(numbered) }} on {{ atrisk._matching(relation, numbered, keys) }}
{% endmacro %}

{# Where the numbers are hashes, each row works out its own. #}
{% macro _with_key_hashes(relation, numbers) %}
    (
        select
            *
            {%- for name, own_keys in numbers.items() %}
                , {{ atrisk._key_number(own_keys) }} as {{ name }}
            {%- endfor %}
        from {{ relation }}
    ) as {{ relation }}
{% endmacro %}

{# Spark copies a CTE into its plan for each reader, so the join would double all that follows. #}
{% macro spark___with_key_numbers(relation, numbered, keys, numbers) %}
    {{ atrisk._with_key_hashes(relation, numbers) }}
{% endmacro %}

{# BigQuery does so too, and refuses a query whose plan grows too large. #}
{% macro bigquery___with_key_numbers(relation, numbered, keys, numbers) %}
    {{ atrisk._with_key_hashes(relation, numbers) }}
{% endmacro %}

{% macro bigquery___key_number(keys) %}
    1 + (farm_fingerprint(to_json_string(struct({{ keys | join(", ") }}))) >> 2)
{% endmacro %}

{# Postgres would sort every spell by its keys for the join, which grows faster than the rows. #}
{% macro postgres___with_key_numbers(relation, numbered, keys, numbers) %}
    {{ atrisk._with_key_hashes(relation, numbers) }}
{% endmacro %}

{% macro postgres___key_number(keys) %}
    {% set hashes = [] %}
    {% for key in keys %}
        {% do hashes.append("hash_array_extended(array[" ~ key ~ "], " ~ loop.index ~ ") / 1024") %}
    {% endfor %}
    1 + abs({{ hashes | join(" + ") }})
{% endmacro %}
