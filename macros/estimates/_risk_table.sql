{# The select that an estimate starts from: usable spells, with their groups and any `extra` columns. #}
{% macro _usable_spells(spells, groups, extra="", given_survival_to=none) -%}
    {% set start = none if given_survival_to is none else atrisk._double(given_survival_to) -%}
    select
        subject_id,
        repeats,
        {{ "greatest(entry, " ~ start ~ ") as " if start }}entry,
        duration,
        exit_type {{ groups.read }} {{ extra }}
    from {{ spells }}
    where excluded is null {{ "and duration > " ~ start if start }}
{%- endmacro %}

{#
    The one risk table. `relation` has `keys`, entry, duration and exit_type; each row stands for
    `count` spells. There is a row for each entry time, each exit time and each of `times`
    (on_grid). n, first_entry, last_entry and last_exit describe the whole group. `empties` marks an exit that leaves
    nobody at risk while others have yet to enter.
#}
{% macro _risk_table(relation, keys, count="1", times=none) -%}
    {% set by, exit_types = keys | join(", "), [
        "event",
        "competing",
        "dropout",
        "administrative",
    ] -%}
    with
        exit_counts as (
            select
                {{ by }}, entry, duration, exit_type, cast(sum({{ count }}) as bigint) as n_spells
            from {{ relation }}
            group by {{ by }}, entry, duration, exit_type
        ),

        {# Both ends come from one pass, because Spark plans a CTE again for each reader. #}
        changes as (
            select
                {{ by }},
                case when is_exit = 1 then duration else entry end as time,
                exit_type,
                n_spells * is_exit as n_exit,
                n_spells * (1 - is_exit) as n_entry,
                0 as on_grid
            from exit_counts
            cross join (values (0), (1)) as ends(is_exit)
            {% if times is not none %}
                union all
                select {{ by }}, time, null, 0, 0, 1
                from (select distinct {{ by }} from exit_counts) as present
                cross join ({{ atrisk._numbers(times, "time") }}) as grid
                where
                    {{
                        atrisk._within_row_limit(
                            "kaplan_meier and the other curves",
                            "(select distinct " ~ by ~ " from exit_counts) as present",
                            times | length,
                            "Use fewer groups or fewer `times`.",
                        )
                    }}
            {% endif %}
        ),

        steps as (
            select
                {{ by }},
                time,
                {% for exit_type in exit_types %}
                    cast(
                        sum(
                            case when exit_type = '{{ exit_type }}' then n_exit else 0 end
                        ) as bigint
                    ) as n_{{ exit_type }},
                {% endfor %}
                cast(sum(n_exit) as bigint) as n_exit,
                cast(sum(n_entry) as bigint) as n_entry,
                max(on_grid) = 1 as on_grid
            from changes
            group by {{ by }}, time
        ),

        totals as (
            select
                *,
                cast(sum(n_entry - n_exit) {{ atrisk._so_far(keys) }} as bigint) as n_open,
                cast(sum(n_exit) {{ atrisk._overall(keys) }} as bigint) as n,
                min(case when n_entry > 0 then time end) {{ atrisk._overall(keys) }} as first_entry,
                max(case when n_entry > 0 then time end) {{ atrisk._overall(keys) }} as last_entry,
                max(case when n_exit > 0 then time end) {{ atrisk._overall(keys) }} as last_exit
            from steps
        )

    {# A late entrant is at risk only after its entry; entry 0 includes time 0. #}
    select
        *,
        n_open + n_exit - case when time > 0 then n_entry else 0 end as n_risk,
        n_exit > 0 and n_open = 0 and time < last_entry as empties
    from totals
{%- endmacro %}

{# One factor of a product-limit curve, as a logarithm. `_exp` of any sum that holds -1000 is 0. #}
{% macro _log_factor(n_lost, n_risk) -%}
    case
        when {{ n_lost }} = 0
        then 0
        when {{ n_lost }} = {{ n_risk }}
        then -1000
        else ln(1 - {{ atrisk._double(n_lost) }} / ({{ n_risk }}))
    end
{%- endmacro %}
