-- Censoring weights average 1, and the weighted label equals the curve's incidence at the horizon.
{% for study, horizon in {"simulation": 12, "retail": 90}.items() %}
    select '{{ study }}' as study, mean_weight, weighted_rate, incidence
    from
        (
            select
                avg(ipcw_weight) as mean_weight,
                avg(coalesce(ipcw_label, 0) * ipcw_weight) as weighted_rate
            from {{ ref(study ~ "_labels") }}
        ) as labels
    cross join ({{ atrisk.kaplan_meier(ref(study), times=[horizon]) }}) as curve
    where
        not coalesce(abs(mean_weight - 1) < 1e-9 and abs(weighted_rate - incidence) < 1e-9, false)
        {{ "union all" if not loop.last }}
{% endfor %}
