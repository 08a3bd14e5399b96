{#
    The risk table with G, the Kaplan-Meier curve of censoring: uncensored_before is G(time-).
    If `of_pieces`, a censoring falls after any cut at its time.
#}
{% macro _censoring_curve(relation, keys, count="stands_for", of_pieces=false) -%}
    with
        risk_sets as ({{ atrisk._risk_table(relation, keys, count) }}),

        -- At a tie, events leave before censorings.
        censorings as (
            select
                *,
                n_dropout + n_administrative as n_censored,
                {{
                    (
                        "n_open + n_dropout + n_administrative"
                        if of_pieces
                        else "n_risk - n_event - n_competing"
                    )
                }} as n_censoring_risk
            from risk_sets
        )

    select *, {{ atrisk._exp("log_uncensored") }} as uncensored_before
    from
        (
            select
                *,
                coalesce(
                    sum({{ atrisk._log_factor("n_censored", "n_censoring_risk") }}) over (
                        {{ atrisk._partition_by(keys) }}
                        order by time
                        rows between unbounded preceding and 1 preceding
                    ),
                    0
                ) as log_uncensored
            from censorings
        ) as products
{%- endmacro %}

{#
    What a spell shows by `horizon`: event, competing, event_free, or how it was censored earlier.
    With its duration cut at the horizon, every known outcome weighs 1 / G(duration-).
#}
{% macro _outcome_by(horizon) -%}
    case
        when duration <= {{ horizon }} and exit_type in ('event', 'competing')
        then exit_type
        when duration >= {{ horizon }}
        then 'event_free'
        else exit_type
    end
{%- endmacro %}
