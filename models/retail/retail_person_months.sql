{{ config(materialized="table") }}

{{ atrisk.person_periods(ref("retail"), periods=3, width=30, keep=["held_out"]) }}
