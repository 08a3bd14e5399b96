-- How many more of the first 180 days one market's customers stay than the other's, with limits.
{{ atrisk.compare_groups(ref("retail_spells"), between="market", tau=180) }}
