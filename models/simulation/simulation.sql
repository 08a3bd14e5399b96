{{ config(materialized="table") }}

{{
    atrisk.spells_from_durations(
        ref("simulation_customers"),
        id="customer_id",
        duration="duration",
        event="churned",
        followup="followup",
        unit="month",
        keep=["x1", "x2", "held_out"],
    )
}}
