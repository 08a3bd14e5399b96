{{ config(materialized="table") }}

-- The same customers, once for each tilt. Above 0, those at high risk drop out sooner.
with
    tilts(tilt) as (values (-1), (-0.75), (-0.5), (-0.25), (0), (0.25), (0.5), (0.75), (1)),

    customers as (
        select *, ntile(10) over (order by measured_risk) as risk_decile
        from {{ ref("lab_customers") }}
    ),

    worlds as (
        select
            customer_id || ' at ' || tilt as id,
            cast(tilt as double) as tilt,
            risk_decile,
            true_time,
            neutral_dropout_time * exp(- tilt * latent_risk) as dropout_time,
            followup
        from customers
        cross join tilts
    )

    {{
        atrisk.spells_from_durations(
            "worlds",
            id="id",
            duration="least(true_time, dropout_time)",
            event="true_time <= dropout_time",
            followup="followup",
            unit="month",
            keep=["tilt", "risk_decile"],
        )
    }}
