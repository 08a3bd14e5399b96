{{ config(materialized="table") }}

{{ atrisk.landmarks(ref("retail_spells"), every="1 month", start="2010-12-31") }}
