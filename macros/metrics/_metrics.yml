macros:
- name: evaluate
  description: The Brier score and the time-dependent AUC of each model and horizon, weighted for censoring,
    with standard errors.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: predictions
    type: relation
    description: Rows of spell_id, model, horizon and risk, the probability of the event by the horizon.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
  - name: mature_only
    type: bool
    description: Judge only the spells whose follow-up covers the horizon. That is the default where follow-up is
      known, unless `censoring_weight` is given.
  - name: censoring_weight
    type: str
    description: A column of the predictions with 1 / G from your own censoring model, in place of `weights_by`.
- name: compare_models
  description: Paired differences of Brier score and AUC between models, and from the null model, with
    standard errors.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: predictions
    type: relation
    description: Rows of spell_id, model, horizon and risk, the probability of the event by the horizon.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
  - name: reference
    type: str
    description: 'The one model to compare the others with. Default: every other model.'
  - name: mature_only
    type: bool
    description: Judge only the spells whose follow-up covers the horizon. That is the default where follow-up is
      known, unless `censoring_weight` is given.
  - name: censoring_weight
    type: str
    description: A column of the predictions with 1 / G from your own censoring model, in place of `weights_by`.
- name: calibration
  description: Mean predicted risk beside the incidence of the event, by bin of risk.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: predictions
    type: relation
    description: Rows of spell_id, model, horizon and risk, the probability of the event by the horizon.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
  - name: bins
    type: int
    description: How many bins, up to 10,000.
  - name: binning
    type: str
    description: '''quantile'' for bins of equal size, or ''width'' for equal stretches of risk.'
  - name: mature_only
    type: bool
    description: Judge only the spells whose follow-up covers the horizon. That is the default where follow-up is
      known, unless `censoring_weight` is given.
  - name: censoring_weight
    type: str
    description: A column of the predictions with 1 / G from your own censoring model, in place of `weights_by`.
- name: lift
  description: The event rate, lift and share of all events among the spells of highest risk, weighted
    for censoring.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: predictions
    type: relation
    description: Rows of spell_id, model, horizon and risk, the probability of the event by the horizon.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
  - name: top
    type: any
    description: The shares of highest risk to report, each above 0 and up to 1.
  - name: mature_only
    type: bool
    description: Judge only the spells whose follow-up covers the horizon. That is the default where follow-up is
      known, unless `censoring_weight` is given.
  - name: censoring_weight
    type: str
    description: A column of the predictions with 1 / G from your own censoring model, in place of `weights_by`.
  - name: value
    type: string
    description: "SQL for what each spell is worth. The rate, the lift and the capture are then of the value
      that is lost."
- name: concordance
  description: Harrell's concordance over all time and to the horizon, and Uno's to the horizon.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: predictions
    type: relation
    description: Rows of spell_id, model, horizon and risk, the probability of the event by the horizon.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
  - name: mature_only
    type: bool
    description: Judge only the spells whose follow-up covers the horizon. That is the default where follow-up is
      known, unless `censoring_weight` is given.
- name: integrated_brier
  description: The Brier score averaged over the range of a model's horizons, with its standard error.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: predictions
    type: relation
    description: Rows of spell_id, model, horizon and risk, the probability of the event by the horizon.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
  - name: mature_only
    type: bool
    description: Judge only the spells whose follow-up covers the horizon. That is the default where follow-up is
      known, unless `censoring_weight` is given.
  - name: censoring_weight
    type: str
    description: A column of the predictions with 1 / G from your own censoring model, in place of `weights_by`.
- name: monitor
  description: Evaluates stored scores by scoring date once their horizon has passed, and says "not yet
    known" until then.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: scores
    type: relation
    description: Rows of spell_id, scored_on, model, horizon and risk, as `atrisk score` writes them.
  - name: group_by
    type: list[str]
    description: Columns of the spells. NULL is a group like any other.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each of their strata gets its own censoring curve.
