{{ config(materialized="table") }}

{{ atrisk.person_periods(ref("simulation"), periods=12, keep=["held_out"]) }}
