{#
    A select of `relation` that adds COLUMN_so_far, the running total within `keys`, for each of
    `columns`. `order` is a number that is 0 or more, and may have as many values as there are spells.
#}
{% macro _running_totals(relation, keys, order, columns) %}
    {{ return(adapter.dispatch("_running_totals", "atrisk")(relation, keys, order, columns)) }}
{% endmacro %}

{% macro default___running_totals(relation, keys, order, columns) -%}
    select
        *
        {%- for column in columns %}
            , sum({{ column }}) {{ atrisk._so_far(keys, order) }} as {{ column }}_so_far
        {%- endfor %}
    from {{ relation }}
{%- endmacro %}

{# One task sorts a whole partition, so sort within buckets a thousandth wide and add each one's offset. #}
{% macro spark___running_totals(relation, keys, order, columns) -%}
    {% set by = keys | join(", ") -%}
    with
        bucketed as (
            select *, floor(1000 * ln({{ order }} + 1e-300)) as bucket from {{ relation }}
        ),

        offsets as (
            select
                {{ by }},
                bucket
                {%- for column in columns %}
                    ,
                    sum(sum({{ column }})) {{ atrisk._so_far(keys, "bucket") }}
                    - sum({{ column }}) as {{ column }}_offset
                {%- endfor %}
            from bucketed
            group by {{ by }}, bucket
        )

    select
        bucketed.*
        {%- for column in columns %}
            ,
            {{ column }}_offset + sum({{ column }})
            {{ atrisk._so_far([atrisk._qualified("bucketed", keys + ["bucket"])], order) }}
            as {{ column }}_so_far
        {%- endfor %}
    from bucketed
    inner join offsets on {{ atrisk._matching("bucketed", "offsets", keys + ["bucket"]) }}
{%- endmacro %}

{# The body of a CTE that is read several times and should run once. #}
{% macro _shared(query) %} {{ return(adapter.dispatch("_shared", "atrisk")(query)) }} {% endmacro %}

{% macro default___shared(query) %} {{ return(query) }} {% endmacro %}

{# Spark runs a CTE again for each reader, unless it is not deterministic. #}
{% macro spark___shared(query) -%}
    select * from ({{ query }}) as shared where spark_partition_id() >= 0
{%- endmacro %}

{# Follows `select`: the `size` of a joined relation, "small" or "large", for a planner that cannot tell. #}
{% macro _expect(size, relation) %}
    {{ return(adapter.dispatch("_expect", "atrisk")(size, relation)) }}
{% endmacro %}

{% macro default___expect(size, relation) %} {{ return("") }} {% endmacro %}

{#
    Spark takes an aggregate to be as large as its input, and moves every spell to one task to meet
    it. It takes a `_series` to be as small as its input, and runs out of memory broadcasting it.
#}
{% macro spark___expect(size, relation) %}
    {{ return("/*+ " ~ {"small": "broadcast", "large": "merge"}[size] ~ "(" ~ relation ~ ") */") }}
{% endmacro %}
