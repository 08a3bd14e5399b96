{{ config(materialized="table") }}

{{
    atrisk.features_as_of(
        ref("retail"),
        keep=["days_inactive"],
        sources=[
            atrisk.event_features(
                ref("retail_purchases"),
                name="purchases",
                id="customer_id",
                at="invoiced_at",
                windows=["30 days", "90 days", "all"],
                sum=["amount"],
            )
        ],
    )
}}
