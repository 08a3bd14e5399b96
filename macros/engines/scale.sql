{#
    A select of `relation` that adds COLUMN_so_far, the running total within `keys`, for each of
    `columns`. `order` is a number that is 0 or more, and may have as many values as there are spells.
    Give a `scale` if the values times it are whole numbers.
#}
{% macro _running_totals(relation, keys, order, columns, scale=none) %}
    {{
        return(
            adapter.dispatch("_running_totals", "atrisk")(relation, keys, order, columns, scale)
        )
    }}
{% endmacro %}

{% macro default___running_totals(relation, keys, order, columns, scale) -%}
    select
        *
        {%- for column in columns %}
            , sum({{ column }}) {{ atrisk._so_far(keys, order) }} as {{ column }}_so_far
        {%- endfor %}
    from {{ relation }}
{%- endmacro %}

{% macro duckdb___running_totals(relation, keys, order, columns, scale) -%}
    {% if not scale %}
        {{ return(atrisk.default___running_totals(relation, keys, order, columns, scale)) }}
    {% endif -%}
    {{
        return(
            atrisk._streamed_totals(atrisk._sorted(relation, keys, order), keys, columns, scale)
        )
    }}
{%- endmacro %}

{# The same for whole numbers, under many keys that are never NULL, of rows that `_sorted` has put in that order. #}
{% macro _running_counts(sorted, keys, order, columns) %}
    {{ return(adapter.dispatch("_running_counts", "atrisk")(sorted, keys, order, columns)) }}
{% endmacro %}

{% macro default___running_counts(sorted, keys, order, columns) %}
    {{ return(atrisk.default___running_totals(sorted, keys, order, columns, 1)) }}
{% endmacro %}

{% macro duckdb___running_counts(sorted, keys, order, columns) %}
    {{ return(atrisk._streamed_totals(sorted, keys, columns, 1)) }}
{% endmacro %}

{# DuckDB sums whole numbers in one sequence across all keys, since what came before subtracts exactly. #}
{% macro _streamed_totals(sorted, keys, columns, scale) -%}
    {% set whole = "%s" if scale == 1 else "cast(%s * " ~ scale ~ " as hugeint)" -%}
    select
        * exclude (is_first, {{ columns | join("_total, ") }}_total)
        {%- for column in columns %}
            ,
            cast(
                {{ column }}_total - last_value(
                    case
                        when is_first then {{ column }}_total - {{ whole | replace("%s", column) }}
                    end ignore nulls
                ) over (rows unbounded preceding) as {{ "bigint" if scale == 1 else "double" }}
            ) {{ "/ " ~ scale if scale != 1 }} as {{ column }}_so_far
        {%- endfor %}
    from
        (
            select
                *,
                {% for key in keys %}
                    {{ "or" if not loop.first }} {{ key }} is distinct from lag({{ key }}) over ()
                {% endfor %} as is_first
                {%- for column in columns %}
                    ,
                    sum({{ whole | replace("%s", column) }}) over (
                        rows unbounded preceding
                    ) as {{ column }}_total
                {%- endfor %}
            from {{ sorted }}
        )
{%- endmacro %}

{# One task sorts a whole partition, so sort within buckets a thousandth wide and add each one's offset. #}
{% macro spark___running_totals(relation, keys, order, columns, scale) -%}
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
            {{ atrisk._so_far(atrisk._columns_of("bucketed", keys + ["bucket"]), order) }}
            as {{ column }}_so_far
        {%- endfor %}
    from bucketed
    inner join offsets on {{ atrisk._matching("bucketed", "offsets", keys + ["bucket"]) }}
{%- endmacro %}

{# The body of a CTE that is read several times and should run once. #}
{% macro _shared(query) %} {{ return(adapter.dispatch("_shared", "atrisk")(query)) }} {% endmacro %}

{% macro default___shared(query) %} {{ return(query) }} {% endmacro %}

{#
    Spark runs a CTE again for each reader, unless it is not deterministic. Its optimizer fails on such a CTE
    that reads another, if every reader filters it. A join on a key that may be NULL counts as a filter.
#}
{% macro spark___shared(query) -%}
    select * from ({{ query }}) as shared where spark_partition_id() >= 0
{%- endmacro %}

{# Follows `select`: the `size` of a joined relation, "small", "smaller" (than the other side) or "large", for a planner that cannot tell. #}
{% macro _expect(size, relation) %}
    {{ return(adapter.dispatch("_expect", "atrisk")(size, relation)) }}
{% endmacro %}

{% macro default___expect(size, relation) %} {{ return("") }} {% endmacro %}

{#
    Spark takes an aggregate to be as large as its input, and moves every spell to one task to meet
    it. It takes a series to be as small as its input, and runs out of memory broadcasting it.
#}
{% macro spark___expect(size, relation) %}
    {% set joins = {"small": "broadcast", "smaller": "shuffle_hash", "large": "merge"} %}
    {{ return("/*+ " ~ joins[size] ~ "(" ~ relation ~ ") */") }}
{% endmacro %}

{# Follows `join`: a CTE that has few rows. #}
{% macro _small(relation) %}
    {{ return(adapter.dispatch("_small", "atrisk")(relation) | trim) }}
{% endmacro %}

{% macro default___small(relation) %} {{ relation }} {% endmacro %}

{# DuckDB takes an aggregate to be large, and holds the other side in memory until the query ends. One list is one row. #}
{% macro duckdb___small(relation) %}
    (select unnest(list({{ relation }}), max_depth := 2) from {{ relation }}) as {{ relation }}
{% endmacro %}

{% macro spark___small(relation) %}
    (select {{ atrisk._expect("small", relation) }} * from {{ relation }}) as {{ relation }}
{% endmacro %}

{# Follows `select`, in a long run of costly expressions. #}
{% macro _new_stage() %} {{ return(adapter.dispatch("_new_stage", "atrisk")()) }} {% endmacro %}

{% macro default___new_stage() %} {{ return("") }} {% endmacro %}

{#
    Spark compiles such a run into one method, and Java does not optimise a method of over 8,000 bytes.
    Asking for at most a million partitions moves no row, but ends the method.
#}
{% macro spark___new_stage() %} {{ return("/*+ coalesce(1000000) */") }} {% endmacro %}

{# The body of a CTE that is a long chain of steps. #}
{% macro _analysed_apart(query) %}
    {{ return(adapter.dispatch("_analysed_apart", "atrisk")(query)) }}
{% endmacro %}

{% macro default___analysed_apart(query) %} {{ return(query) }} {% endmacro %}

{# Spark resolves about one step in each of its 100 rounds. A lateral subquery has 100 rounds of its own. #}
{% macro spark___analysed_apart(query) -%}
    select apart.* from (select 1 as one) as one_row cross join lateral({{ query }}) as apart
{%- endmacro %}
