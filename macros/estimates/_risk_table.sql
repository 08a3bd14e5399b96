{#
    The select that an estimate starts from: usable spells, with their groups and any `extra` columns.
    If `whole`, episodes are put together again, in the groups of their first piece.
#}
{% macro _usable_spells(spells, groups, extra="", given_survival_to=none, whole=false) -%}
    {% set start = none if given_survival_to is none else atrisk._double(given_survival_to) -%}
    select
        subject_id,
        repeats,
        stands_for,
        {{ "greatest(entry, " ~ start ~ ") as " if start }}entry,
        {{ atrisk._whole_outcome() if whole else "duration, exit_type" }} {{ groups.read }} {{ extra }}
    from {{ spells }}
    where
        {{ atrisk._is_observed() }} {{ "and duration > " ~ start if start }} {{ "and " ~ atrisk._is_first_piece() if whole }}
{%- endmacro %}

{#
    The one risk table. `relation` has `keys`, entry, duration and exit_type; each row stands for
    `count` spells. There is a row for each entry time, each exit time and each of `times` (on_grid).
    The cut between two episodes is no exit.
    A select that reads nothing else may go on with `_over_time`.
#}
{% macro _risk_table(relation, keys, count="stands_for", times=none) -%}
    {% set by = keys | join(", ") -%}
    with
        exit_counts as (
            select
                {{ by }}, entry, duration, exit_type, {{ atrisk._sum_of_counts(count) }} as n_spells
            from {{ relation }}
            {# An engine that groups by sorting is quickest with the most varied key first. #}
            group by duration, {{ by }}, entry, exit_type
        ),

        {# Both ends come from one pass, because Spark plans a CTE again for each reader. #}
        -- Each spell once at its entry, and once at its exit.
        changes as (
            select
                {{ by }},
                case when is_exit = 1 then duration else entry end as time,
                case when is_exit = 1 then exit_type else 'entry' end as kind,
                n_spells
            from exit_counts
            cross join {{ atrisk._each([0, 1], "is_exit") }}
            {% if times is not none %}
                union all
                select {{ by }}, time, 'grid', 0
                from (select distinct {{ by }} from exit_counts) as present
                cross join {{ atrisk._numbers(times, "time") }}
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
                {% for kind in [
                    "entry",
                    "event",
                    "competing",
                    "dropout",
                    "administrative",
                    "cut",
                ] %}
                    {% set of_kind = "case kind when '" ~ kind ~ "' then n_spells end" %}
                    coalesce({{ atrisk._sum_of_counts(of_kind) }}, 0) as n_{{ kind }},
                {% endfor %}
                {% if times is not none %}
                    count(case kind when 'grid' then 1 end) > 0 as on_grid,
                {% endif %}
                {% set leaving = "case when kind in ('entry', 'cut') then 0 else n_spells end" %}
                {{ atrisk._sum_of_counts(leaving) }} as n_exit
            from changes
            group by {{ by }}, time
        )

    -- A late entrant is at risk only after its entry. Entry 0 includes time 0.
    select *, n_open + n_exit + n_cut - case when time > 0 then n_entry else 0 end as n_risk
    from
        (
            select
                *,
                {{ atrisk._sum_of_counts("n_entry - n_exit - n_cut", atrisk._over_time(keys)) }}
                as n_open
            from {{ atrisk._sorted("steps", keys, "time") if keys == ["group_all"] else "steps" }}
        ) as totals
{%- endmacro %}

{# `over` for a running total along the risk table. With no groups it is one sequence, which is faster. #}
{% macro _over_time(keys, frame="rows unbounded preceding") -%}
    over (
        {{
            (
                atrisk._in_turn(keys, "time")
                if keys == ["group_all"]
                else atrisk._partition_by(keys) ~ " order by time"
            )
        }} {{ frame }}
    )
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

{# The user's `value` as a double. It stops the query where that is no amount. #}
{% macro _checked_value(macro_name, value) -%}
    {% set amount = atrisk._double(value) -%}
    {{ amount }}
    +
    {{
        atrisk._stop_if(
            "excluded is null and not coalesce(" ~ amount ~ " between 0 and 1e100, false)",
            "atrisk."
            ~ macro_name
            ~ ": `value` is NULL, negative or infinite for some spells. Give them a value, such as 0.",
        )
    }}
{%- endmacro %}
