{{ config(materialized="table") }}

{{ atrisk.labels(ref("simulation"), horizon=12, keep=["held_out"]) }}
