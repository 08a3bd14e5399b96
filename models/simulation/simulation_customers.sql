{{ config(materialized="incremental", full_refresh=false) }}

-- `atrisk demo` fills this table. dbt creates it empty and never clears it.
select
    cast(null as bigint) as customer_id,
    cast(null as double) as x1,
    cast(null as double) as x2,
    cast(null as double) as followup,
    cast(null as double) as duration,
    cast(null as boolean) as churned,
    cast(null as boolean) as held_out,
    cast(null as double) as true_time,
    cast(null as bigint) as true_label,
    cast(null as double) as true_risk
where false
