with
    -- Believing the snapshot label amounts to a study in which every outcome is known at once.
    believed as (
        {{
            atrisk.spells_from_durations(
                ref("retail_snapshot_labels"), id="spell_id", duration="90", event="label = 1"
            )
        }}
    ),

    on_snapshot as ({{ atrisk.evaluate("believed", ref("retail_predictions")) }}),

    weighted as ({{ atrisk.evaluate(ref("retail"), ref("retail_predictions"), mature_only=false) }})

select
    model,
    on_snapshot.auc as snapshot_auc,
    weighted.auc as weighted_auc,
    on_snapshot.brier as snapshot_brier,
    weighted.brier as weighted_brier
from weighted
join on_snapshot using (model)
order by weighted_brier
