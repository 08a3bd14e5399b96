{{ config(materialized="table") }}

with
    snapshot as (select * from {{ ref("retail_snapshot_labels") }}),

    labels as (select spell_id, label from {{ ref("retail_labels") }}),

    fixed_horizon as (
        select subject_id, origin_at, churned_at, labels.label
        from snapshot
        join labels using (spell_id)
    )

{% for name in ["snapshot", "fixed_horizon"] %}
    select '{{ name }}' as label, *
    from
        (
            {{
                atrisk.label_audit(
                    name,
                    label="label",
                    origin="origin_at",
                    event="churned_at",
                    subject="subject_id",
                    as_of="2011-12-08",
                    horizon=90,
                )
            }}
        )
        {{ "union all" if not loop.last }}
{% endfor %}
