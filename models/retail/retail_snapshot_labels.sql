-- The mistake: "has churned by the extract" as the label, and the row's age as a feature.
with
    spells as (select * from {{ ref("retail") }} where excluded is null),

    features as (select * from {{ ref("retail_features") }})

select
    features.*,
    subject_id,
    origin_at,
    case when exit_type = 'event' then exit_at end as churned_at,
    cast(exit_type = 'event' as int) as label,
    followup as time_observed,
    held_out
from spells
join features using (spell_id)
