with
    risks as (
        select spell_id, model, risk
        from {{ ref("simulation_predictions") }}
        union all
        select customer_id, 'truth', true_risk
        from {{ ref("simulation_customers") }}
        where held_out
    ),

    cohorts(first_month, last_month) as (values (0, 3), (3, 6), (6, 12), (12, 24), (24, 36)),

    customers as (select customer_id, followup from {{ ref("simulation_customers") }})

select
    first_month,
    first_month || ' to ' || last_month as cohort,
    model,
    count(*) as n,
    avg(risk) as risk
from risks
join customers on spell_id = customer_id
join cohorts on followup > first_month and followup <= last_month
group by first_month, last_month, model
order by first_month, model
