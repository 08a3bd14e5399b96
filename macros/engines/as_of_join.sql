{#
    A select of the `carried` columns of `left`, with `found` ({name: column}) from the row of `right`
    that has the same `keys` and the greatest `right_time` at or before `left_time`, or NULLs.
    Rows of `right` that tie must agree. No time may be NULL, nor a key of `right`.
#}
{% macro _as_of_join(left, right, keys, left_time, right_time, carried, found) %}
    {{
        return(
            adapter.dispatch("_as_of_join", "atrisk")(
                left, right, keys, left_time, right_time, carried, found
            )
        )
    }}
{% endmacro %}

{# A left join that DuckDB guesses to be small becomes a loop over all pairs. A full join never does. #}
{% macro duckdb___as_of_join(left, right, keys, left_time, right_time, carried, found) %}
    select
        {{ atrisk._qualified(left, keys + carried) }}
        {%- for name, column in found.items() %}
            , {{ right }}.{{ column }} as {{ name }}
        {%- endfor %}
    from {{ left }}
    asof full join
        {{ right }}
        on {% for key in keys %} {{ left }}.{{ key }} = {{ right }}.{{ key }} and {% endfor %}
        {{ left }}.{{ left_time }} >= {{ right }}.{{ right_time }}
    where {{ left }}.{{ left_time }} is not null
{% endmacro %}

{#
    On one timeline, each row of `right` heads a run of the rows of `left` that it answers. They are
    told apart by a NULL, because Postgres expects `asks = 1` to leave next to no rows.
#}
{% macro default___as_of_join(left, right, keys, left_time, right_time, carried, found) %}
    select {{ (keys + carried + found | list) | join(", ") }}
    from
        (
            select
                {{ (keys + carried) | join(", ") }},
                asks
                {%- for name in found %}
                    ,
                    first_value(
                        {{ name }}
                    ) {{ atrisk._so_far(keys + ["run"], "asks nulls first") }} as {{ name }}
                {%- endfor %}
            from
                (
                    select
                        *,
                        count(
                            case when asks is null then 1 end
                        ) {{ atrisk._so_far(keys, "moment, asks nulls first") }} as run
                    from
                        (
                            select
                                {{ (keys + carried) | join(", ") }},
                                {{ left_time }} as moment,
                                1 as asks
                                {%- for name in found %}, null as {{ name }}{% endfor %}
                            from {{ left }}
                            union all
                            select
                                {{ (keys + ["null"] * carried | length) | join(", ") }},
                                {{ right_time }},
                                null,
                                {{ found.values() | join(", ") }}
                            from {{ right }}
                        ) as timeline
                ) as runs
        ) as answered
    where asks is not null
{% endmacro %}
