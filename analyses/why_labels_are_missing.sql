-- What each month end contributes, and why the latest ones have no label.
select origin_at, label_status, count(*) as spells
from {{ ref("retail_labels") }}
group by origin_at, label_status
order by origin_at, label_status
