{#
    The risk table with the Kaplan-Meier curve of any event (survival) and the Aalen-Johansen curve
    of the event (incidence). `relation` is as for `_risk_table`. `totals` names more running sums,
    which cost less here than in a step of their own. n, first_entry and last_exit describe the whole group, and
    empty_at is the first exit that leaves nobody at risk while others have yet to enter.
#}
{% macro _curve(relation, keys, times=none, totals={}, count="stands_for") -%}
    {% set so_far, overall = atrisk._over_time(keys), atrisk._over_time(
        keys, "rows between unbounded preceding and unbounded following"
    ) -%}
    with
        -- How many are at risk at each time, and how many leave.
        risk_sets as ({{ atrisk._risk_table(relation, keys, count, times) }}),

        hazards as (
            select
                *,
                coalesce({{ atrisk._ratio("n_event + n_competing", "n_risk") }}, 0) as hazard,
                coalesce({{ atrisk._ratio("n_event", "n_risk") }}, 0) as event_hazard,
                coalesce({{ atrisk._ratio("1", "n_risk") }}, 0) as per_risk,
                coalesce(
                    {{ atrisk._ratio("1", "n_risk - n_event - n_competing") }}, 0
                ) as per_survivor,
                {{ atrisk._log_factor("n_event + n_competing", "n_risk") }} as log_factor
            from risk_sets {{ atrisk._compute_once() }}
        ),

        -- The product-limit estimate, as a sum of logarithms, and its variance.
        products as (
            select
                *,
                sum(log_factor) {{ so_far }} as log_survival,
                sum(hazard * per_survivor) {{ so_far }} as greenwood
                {%- for name, sql in totals.items() %}
                    , sum({{ sql }}) {{ so_far }} as {{ name }}
                {% endfor %}
            from hazards
        ),

        survivors as (
            select
                *,
                {{ atrisk._exp("log_survival") }} as survival,
                {{ atrisk._exp("log_survival - log_factor") }} as survival_before
            from products {{ atrisk._compute_once() }}
        ),

        incidences as (
            select *, least(1, sum(survival_before * event_hazard) {{ so_far }}) as incidence
            from survivors
        ),

        -- The stretch in which each group was observed.
        extents as (
            select
                *,
                {{ atrisk._sum_of_counts("n_exit", overall) }} as n,
                min(case when n_entry > 0 then time end) {{ overall }} as first_entry,
                max(case when n_entry > 0 then time end) {{ overall }} as last_entry,
                max(case when n_exit + n_cut > 0 then time end) {{ overall }} as last_exit,
                min(
                    case when n_exit + n_cut > 0 and n_open = 0 then time end
                ) {{ overall }} as first_empty
            from incidences
        )

    select
        *,
        case when first_empty < last_entry then first_empty end as empty_at,
        time >= first_entry and (time <= last_exit or survival = 0) as estimable
    from extents
{%- endmacro %}

{# A 95% log-log limit of a survival probability: `side` is "lower" or "upper". NULL at 0 and 1. #}
{% macro _log_log_limit(estimate, std_err, side) -%}
    {% set spread = (
        "least(50, "
        ~ atrisk._z()
        ~ " * "
        ~ std_err
        ~ " / (-("
        ~ estimate
        ~ ") * ln("
        ~ estimate
        ~ ")))"
    ) -%}
    case
        when {{ estimate }} > 0 and {{ estimate }} < 1 and {{ std_err }} is not null
        then exp(greatest(-700, ln({{ estimate }}) * exp({{ "-" if side == "upper" }}{{ spread }})))
    end
{%- endmacro %}

{# Why a row of `_curve` is NULL or should not be trusted, if so. `start` is the caller's given_survival_to. #}
{% macro _curve_note(start=none) -%}
    case
        when time < first_entry
        then 'Nobody was observed this early.'
        when not estimable
        then 'Nobody was observed this long.'
        else {{ atrisk._gap_note(start) }}
    end
{%- endmacro %}

{# The stretches before a row of `_curve` in which nobody was at risk. #}
{% macro _gap_note(start=none) -%}
    {{
        atrisk._note(
            [
                "case when first_entry > "
                ~ atrisk._double(start or 0)
                ~ " then "
                ~ atrisk._sentence(
                    "Nobody was observed before time {}, so this is conditional on surviving until then.",
                    atrisk._rounded("first_entry", 2),
                )
                ~ " end",
                "case when time >= empty_at then 'The risk set empties before everyone has entered. Start later, with given_survival_to.' end",
            ]
        )
    }}
{%- endmacro %}

{# The rows that a curve reports: the grid if there is one, and otherwise the exit times. #}
{% macro _reported(times) -%} {{ "n_exit > 0" if times is none else "on_grid" }} {%- endmacro %}
