select * from {{ ref("online_retail_invoices") }} where not is_cancellation
