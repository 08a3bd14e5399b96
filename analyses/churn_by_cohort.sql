-- Cohorts at the same age. A cell is NULL until the whole cohort is old enough.
{{ atrisk.vintage(ref("retail_spells"), times=[90, 180, 270]) }}
