macros:
- name: labels
  description: One row for each usable spell and horizon. `label` is NULL until the horizon has been fully
    observed; `ipcw_label` uses early outcomes too, with `ipcw_weight`.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: horizon
    type: any
    description: A number or a list, in the study's unit.
  - name: weights_by
    type: list[str]
    description: Columns of the spells. Each stratum gets its own censoring curve.
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
- name: person_periods
  description: One row for each spell and fully observed period at risk, for hazard models.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: periods
    type: int
    description: 'The last period to give. Default: all.'
  - name: width
    type: any
    description: 'The length of a period, in the study''s unit. Default: 1.'
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
- name: period_spans
  description: '`person_periods` before it is expanded: each spell''s first and last period, and what
    happened in the last.'
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: periods
    type: int
    description: 'The last period to give. Default: all.'
  - name: width
    type: any
    description: 'The length of a period, in the study''s unit. Default: 1.'
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
