with
    customers as (select * from {{ ref("simulation_customers") }} where held_out),

    labels as (select * from {{ ref("simulation_labels") }})

select
    avg(true_label) as truth,
    avg(cast(churned as int)) as snapshot,
    avg(coalesce(ipcw_label, 0)) as young_as_zero,
    avg(ipcw_label) as young_positives_kept,
    avg(label) as mature,
    avg(coalesce(ipcw_label, 0) * ipcw_weight) as weighted
from customers
join labels on customer_id = spell_id
