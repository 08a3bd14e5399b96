with
    spells as (
        select *, strftime(origin_at, '%Y-%m-%d') as cohort
        from {{ ref("retail") }}
        where held_out and excluded is null
    ),

    predictions as (select * from {{ ref("retail_predictions") }}),

    labels as (select * from {{ ref("retail_labels") }})

select cohort, model, count(*) as n, avg(risk) as risk
from spells
join predictions using (spell_id)
group by cohort, model
union all
-- NULL for the cohorts that are under 90 days old.
select cohort, 'observed', count(*), avg(label)
from spells
join labels using (spell_id)
group by cohort
order by cohort, model
