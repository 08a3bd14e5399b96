{{ config(materialized="table") }}

-- The log stops at midday on December 9, so December 8 is the last day that is fully observed.
{{
    atrisk.spells_from_activity(
        ref("retail_purchases"),
        id="customer_id",
        at="invoiced_at",
        inactive_for="90 days",
        as_of="2011-12-08",
        subjects=ref("retail_customers"),
        keep=["market", "held_out"],
    )
}}
