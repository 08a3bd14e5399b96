{{ config(materialized="table") }}

with
    snapshot as (select * from {{ ref("simulation_snapshot_labels") }}),

    labels as (select spell_id, label from {{ ref("simulation_labels") }}),

    fixed_horizon as (select origin_at, labels.label from snapshot join labels using (spell_id))

{% for name in ["snapshot", "fixed_horizon"] %}
    select '{{ name }}' as label, *
    from
        (
            {{
                atrisk.label_audit(
                    name,
                    label="label",
                    origin="origin_at",
                    as_of="2025-12-31",
                    horizon=12,
                    unit="month",
                )
            }}
        )
        {{ "union all" if not loop.last }}
{% endfor %}
