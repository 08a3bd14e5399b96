select
    customer_id,
    case when min_by(country, invoice_no) = 'United Kingdom' then 'UK' else 'Abroad' end as market,
    -- Whole customers are held out, so that nobody is on both sides of the split.
    customer_id % 4 = 0 as held_out
from {{ ref("retail_purchases") }}
group by customer_id
