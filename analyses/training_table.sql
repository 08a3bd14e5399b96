-- A table that any classifier can train on: features, a known label and its weight.
select features.*, label, label_weight
from {{ ref("retail_features") }} as features
join {{ ref("retail_labels") }} as labels using (spell_id)
where label is not null and not held_out
