{# The audit's signatures of a wrong label, in terms of `_conclusions`. #}
{% macro _label_findings(horizon, unit, event, weight) %}
    {% set window = (
        "[horizon] "
        ~ unit
        ~ ("" if horizon == 1 else "s")
        ~ ("" if horizon else " (the longest wait that is labelled 1)")
    ) %}
    {% set rates = (
        " The table's label gives [table_rate percent], and the correct label [correct_rate percent] on the table's mature rows."
        if event and horizon
        else ""
    ) %}
    {% set rise = "The positive rate goes from [youngest_rate percent] in the youngest fifth of rows to [oldest_rate percent] in the oldest" %}
    {% set empty = ("n_labelled = 0", "skipped", "No row has a label.") %}
    {% set no_horizon = (
        "horizon is null",
        "skipped",
        "Pass the horizon, or the event time, to check this.",
    ) %}
    {{
        return(
            [
                {
                    "signature": "rate_rises_with_observation_time",
                    "statistic": "overall_change",
                    "verdicts": [
                        empty,
                        ("censored_trend and horizon is null", "error", rise ~ ", as it does when the label records who has had time for the event. Label a fixed horizon with atrisk.labels. If the label has one, pass it, and a trend among mature rows counts as drift."),
                        ("censored_trend", "error", rise ~ ", because the label records who has had time for the event." ~ rates ~ " Label a fixed horizon with atrisk.labels."),
                        ("rises and horizon is null", "warning", rise ~ ", under weights that may be correcting for it. Pass the horizon to tell."),
                        ("rises", "passed", rise ~ ", but young rows labelled 0 are not the cause."),
                        ("overall_z is null", "skipped", "All rows have the same label or the same observation time."),
                        ("true", "passed", rise ~ ", which is no rise of note."),
                    ],
                },
                {
                    "signature": "young_rows_labelled_zero",
                    "statistic": "case when horizon is not null then n_young_zero + case when short_windows then n_nearly_mature_zero else 0 end end",
                    "verdicts": [
                        empty,
                        no_horizon,
                        ("young_zeros", "error", "[n_young_zero] of [n_labelled] rows are labelled 0 although they were observed for less than " ~ window ~ ", so their event may still come." ~ rates ~ " Give such rows no label, as atrisk.labels does."),
                        ("short_windows", "error", "[n_nearly_mature_zero] of [n_labelled] rows are labelled 0 just before " ~ window ~ " have passed. Check that as_of is the last day observed, and give such rows no label, as atrisk.labels does."),
                        ("n_young_zero > 0 and censoring_weights", "passed", "[n_young_zero] young rows are labelled 0, with the weights that competing events would have."),
                        ("n_nearly_mature_zero > 0" if horizon else "false", "warning", "[n_nearly_mature_zero] rows are labelled 0 just before " ~ window ~ " have passed, as when the calendar is counted another way. atrisk.labels counts calendar dates."),
                        ("n_young_zero > 0", "passed", "Only [n_young_zero] rows labelled 0 were observed for less than " ~ window ~ "."),
                        ("true", "passed", "Every row labelled 0 was observed for " ~ window ~ "."),
                    ],
                },
                {
                    "signature": "young_positives_kept",
                    "statistic": "case when horizon is null then n_leading_ones else n_young_one end",
                    "verdicts": [
                        empty,
                        ("youngest_all_ones", "error", "The youngest [n_leading_ones] rows are all positive, so young negatives were dropped and the rate of [table_rate percent] is too high. Drop young positives too, as atrisk.labels does, or train with its ipcw_weight."),
                        ("horizon is null", "passed", "The youngest rows are not all positive, or their weights allow for it."),
                        ("young_ones_only", "error", "[n_young_one] positives observed for less than " ~ window ~ " are kept while negatives as young are dropped" ~ (", and the weights do not make up for it." if weight else ".") ~ rates ~ " Drop both, as atrisk.labels does, or train with its ipcw_label and ipcw_weight."),
                        ("censoring_weights and abs(table_rate - mature_rate) > 0.1 * mature_rate + 2 / sqrt(greatest(n_mature, 1))", "warning", "The weights look like censoring weights, but give a rate of [table_rate percent] where the mature rows have [mature_rate percent]. Unless dropout or drift explains that, rebuild them with atrisk.labels."),
                        ("censoring_weights", "passed", "[n_young_one] young positives are kept, and the weights make up for the young negatives."),
                        ("true", "passed", "Young positives are not favoured over young negatives."),
                    ],
                },
                {
                    "signature": "label_disagrees_with_event",
                    "statistic": "n_contradicted + case when edge_matters then n_edge else 0 end" if event else "null",
                    "verdicts": [
                        empty,
                        ("false" if event else "true", "skipped", "Pass the event time to check the label against it, and to see the correct rate."),
                        ("n_contradicted > 0 and horizon is null", "error", "[n_eventless_one] rows are labelled 1 with no event by as_of. Derive the label from the event time, with atrisk.labels."),
                        ("n_contradicted > 0", "error", "[n_late_one] rows are labelled 1 for an event after " ~ window ~ ", [n_eventless_one] are labelled 1 with no event by as_of, and [n_missed] are labelled 0 despite an event in time." ~ rates ~ " Derive the label from the event time, with atrisk.labels."),
                        ("edge_matters", "error", "[n_edge] events at the very end of " ~ window ~ " are on the wrong side of it." ~ rates ~ " An event on the last day counts, as it does in atrisk.labels."),
                        ("n_edge > 0" if horizon else "false", "warning", "[n_edge] events at the very end of " ~ window ~ " are on the wrong side of it, as when the calendar is counted another way." ~ rates ~ " atrisk.labels counts calendar dates."),
                        ("true", "passed", "Every label agrees with its event time." ~ rates ~ " Rows that were removed beforehand, such as prepaid or open ones, cannot be seen, and would change the rate."),
                    ],
                },
                {
                    "signature": "drift_between_cohorts",
                    "statistic": "drift_change",
                    "verdicts": [
                        empty,
                        no_horizon,
                        ("n_contradicted > 0", "skipped", "Drift cannot be judged while the label disagrees with the event time."),
                        ("drift_z is null", "skipped", "The mature rows have one label or one observation time."),
                        ("drifts", "warning", "Among mature rows, the positive rate changes by [drift_change percent] of rows from the youngest to the oldest. " ~ ("Either cohorts differ, or rows are missing from some of them, as when prepaid or still open ones were removed. Check that the table has every row that started, before you trust any cohort." if event else "Cohorts may differ, rows may be missing from some of them, or events after the horizon may be counted. Pass the event time to tell which.")),
                        ("true", "passed", "Among mature rows, the positive rate has no trend of note."),
                    ],
                },
                {
                    "signature": "unusable_rows",
                    "statistic": "n_bad",
                    "verdicts": [
                        ("n_bad > 0", "error", "[n_bad] of [n_rows] rows cannot be audited ([bad_reasons text]). Repair or filter them upstream. A label is 0, 1 or NULL, and a time is a date, a timestamp or ISO text."),
                        ("n_labelled = 0", "warning", "There is no labelled row to audit, and [n_later] of [n_rows] rows begin after as_of. Check the label, the origin and as_of."),
                        ("n_mature_unlabelled > 0.05 * n_mature and not weights_vary and w_labelled = n_labelled" if horizon else "false", "warning", "[n_mature_unlabelled] mature rows have no label. If they dropped out, the rest overstate the rate: train with label_weight from atrisk.labels, and pass it as the weight."),
                        ("true", "passed", "[n_labelled] of [n_rows] rows have a label, and [n_later] begin after as_of."),
                    ],
                },
            ]
        )
    }}
{% endmacro %}
