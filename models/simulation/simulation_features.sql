{{ config(materialized="table") }} {{ atrisk.features_as_of(ref("simulation"), keep=["x1", "x2"]) }}
