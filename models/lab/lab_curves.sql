{% set months = range(25) | list %}

with
    truth as (
        select time, avg(cast(true_time <= time as int)) as truth
        from {{ ref("lab_customers") }}
        cross join unnest({{ months }}) as months(time)
        group by time
    ),

    plain as ({{ atrisk.kaplan_meier(ref("lab"), group_by=["tilt"], times=months) }}),

    weighted as (
        {{
            atrisk.weighted_kaplan_meier(
                ref("lab"), weights_by=["risk_decile"], group_by=["tilt"], times=months
            )
        }}
    ),

    scenarios as (
        {{
            atrisk.dropout_sensitivity(
                ref("lab"), multipliers=[0.25, 4], group_by=["tilt"], times=months
            )
        }}
    ),

    sensitivity as (
        select
            tilt,
            time,
            max(incidence) filter (where multiplier = 0.25) as at_quarter_risk,
            max(incidence) filter (where multiplier = 4) as at_fourfold_risk
        from scenarios
        group by tilt, time
    )

select
    tilt,
    time,
    plain.n_risk,
    truth,
    plain.incidence as kaplan_meier,
    weighted.incidence as weighted,
    weighted.note as weighted_note,
    naive_event_share as naive,
    at_quarter_risk,
    at_fourfold_risk
from plain
join weighted using (tilt, time)
join sensitivity using (tilt, time)
join truth using (time)
order by tilt, time
