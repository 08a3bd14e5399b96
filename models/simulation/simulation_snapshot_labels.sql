-- The mistake: "has churned by the extract" as the label, and tenure at the extract as a feature.
select
    customer_id as spell_id,
    -- The audit reads dates. Whole months are exact, so the same customers are mature.
    cast(
        date '2025-12-31'
        - to_months(cast(floor(followup) as int))
        - to_days(cast(floor(followup % 1 * 28) as int)) as date
    ) as origin_at,
    cast(churned as int) as label,
    x1,
    x2,
    followup as time_observed,
    held_out
from {{ ref("simulation_customers") }}
