with
    customers as (select * from {{ ref("simulation_customers") }}),

    risks as (
        select spell_id, model, horizon, risk
        from {{ ref("simulation_predictions") }}
        union all
        select customer_id, 'truth', 12, true_risk
        from customers
        where held_out
    ),

    -- Believing the snapshot label amounts to a study in which every outcome is known at once.
    believed as (
        {{
            atrisk.spells_from_durations(
                "customers", id="customer_id", duration="12", event="churned"
            )
        }}
    ),

    uncensored as (
        {{
            atrisk.spells_from_durations(
                "customers", id="customer_id", duration="true_time", event="true"
            )
        }}
    ),

    on_snapshot as ({{ atrisk.evaluate("believed", "risks") }}),

    weighted as ({{ atrisk.evaluate(ref("simulation"), "risks", mature_only=false) }}),

    on_truth as ({{ atrisk.evaluate("uncensored", "risks") }}),

    errors as (
        select model, avg(abs(risk - true_risk)) as mean_absolute_error
        from risks
        join customers on spell_id = customer_id
        group by model
    )

select
    model,
    on_snapshot.auc as snapshot_auc,
    weighted.auc as weighted_auc,
    on_truth.auc as true_auc,
    on_snapshot.brier as snapshot_brier,
    weighted.brier as weighted_brier,
    mean_absolute_error
from weighted
join on_snapshot using (model)
join on_truth using (model)
join errors using (model)
order by weighted_brier
