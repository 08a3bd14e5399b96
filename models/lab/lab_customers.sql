{{ config(materialized="incremental", full_refresh=false) }}

-- `atrisk demo` fills this table. dbt creates it empty and never clears it.
select
    cast(null as bigint) as customer_id,
    cast(null as double) as latent_risk,
    cast(null as double) as measured_risk,
    cast(null as double) as true_time,
    cast(null as double) as neutral_dropout_time,
    cast(null as double) as followup
where false
