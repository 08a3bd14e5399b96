with
    purchases as (
        select
            *, row_number() over (partition by customer_id order by invoice_no) as purchase_number
        from {{ ref("retail_purchases") }}
    )

select
    customer_id,
    case when country = 'United Kingdom' then 'UK' else 'Abroad' end as market,
    -- Whole customers are held out, so that nobody is on both sides of the split.
    customer_id % 4 = 0 as held_out
from purchases
where purchase_number = 1
