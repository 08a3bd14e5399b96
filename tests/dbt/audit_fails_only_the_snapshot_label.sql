{% for study in ["simulation", "retail"] %}
    select '{{ study }}' as study, label, bool_or(failed) as failed
    from {{ ref(study ~ "_audit") }}
    where exists (select 1 from {{ ref(study) }})
    group by label
    having bool_or(failed) <> (label = 'snapshot') {{ "union all" if not loop.last }}
{% endfor %}
