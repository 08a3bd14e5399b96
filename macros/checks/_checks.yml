version: 2

macros:
  - name: label_audit
    description: >
      Tells whether the label of any training table is censored. One row for each signature, with `signature`,
      `failed`, `statistic`, `message`, `status` (error, warning, passed or skipped), `table_rate` and
      `correct_rate`. The generic test of the same name takes the same arguments.
    arguments:
      - &relation {name: relation, type: relation, description: The training table.}
      - &label {name: label, type: string, description: "The label: 1 or true, 0 or false, or NULL for none."}
      - &origin {name: origin, type: string, description: When each row's clock starts.}
      - &as_of {name: as_of, type: string, description: "The last day observed, as an ISO date or SQL."}
      - name: horizon
        type: optional[float]
        description: The window that the label should cover, in `unit`. With it, a trend among mature rows is drift.
      - &unit {name: unit, type: string, description: "hour, day, week, month or year."}
      - name: event
        type: optional[string]
        description: When the event happened, or NULL. With it, each label is checked against its event.
      - &weight {name: weight, type: "optional[string]", description: The training weight. A row of weight 0 has no label.}
      - name: subject
        type: optional[string]
        description: Who a row is about, so that a subject's rows count as one piece of evidence.
      - name: features
        type: list[string]
        description: Columns of any type to check for leaks, and for standing in for observation time.
      - &group_by {name: group_by, type: "list[string]", description: Columns whose groups are judged apart.}
      - name: other_columns
        type: list[string]
        description: Columns that may be features. They are checked in the same way, and only warn.
      - &timezone {name: timezone, type: string, description: "The zone whose dates count, for times with a zone."}

  - name: label_rates
    description: >
      The positive rate of a training table by observation time, in bins of about equal size: `bin`,
      `observed_from`, `observed_to`, `n`, `n_positive` and the weighted `rate`.
    arguments:
      - *relation
      - *label
      - *origin
      - *as_of
      - *unit
      - *weight
      - {name: bins, type: integer, description: The most bins to make. Rows observed equally long share one.}
      - *group_by
      - *timezone

  - name: study_checks
    description: >
      The checks of a study: bad rows, leaks, stalled sources, risk sets, weights and dropout. One row for each,
      with `signature`, `failed`, `statistic`, `message` and `status`. The generic test of the same name takes
      the same arguments, and fills `sources` and `columns` itself.
    arguments:
      - {name: spells, type: relation, description: The study.}
      - name: horizon
        type: optional[float]
        description: In the study's unit. Without it, the checks of weights are skipped.
      - {name: features, type: "optional[relation]", description: A model that calls `features_as_of` on the study.}
      - name: sources
        type: list[string]
        description: The names of the feature model's sources. Each has a column `_<name>_last_seen_at`.
      - name: columns
        type: list[string]
        description: Columns of the feature model, or else of the study, to compare with dropout and observation time.
      - {name: weights_by, type: "list[string]", description: As for `labels`.}
      - name: only
        type: optional[list[string]]
        description: >
          The topics to compute, out of rows, leaks, outcome_feed, feature_feeds, follow_up, weights, dropout
          and columns.
      - name: accept
        type: dict[str, any]
        description: "Findings that are known and harmless, each with its reason: `{signature: {column:
          reason}}`, or `{signature: reason}` for a warning that names no column. The test and the commands
          take it from the study's `meta.atrisk_accept`."
