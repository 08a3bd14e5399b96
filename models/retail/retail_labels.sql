{{ config(materialized="table") }} {{ atrisk.labels(ref("retail"), horizon=90, keep=["held_out"]) }}
