macros:
- name: spells
  description: A study from a table with one row for each subject and its dates. Every row comes out,
    with a reason in `excluded` if it is unusable.
  arguments:
  - name: subjects
    type: relation
    description: One row for each spell.
  - name: id
    type: string
    description: SQL for the key. Rows that share one are excluded.
  - name: origin
    type: string
    description: SQL for the time at which the clock starts.
  - name: event
    type: string
    description: SQL for the time of the event; NULL if it has not happened.
  - name: as_of
    type: string
    description: The last fully observed day, as an ISO date or as SQL. Anything later is ignored.
  - name: unit
    type: string
    description: 'hour, day, week, month or year. Default: day.'
  - name: competing
    type: dict[str, str]
    description: 'Causes that make the event impossible, each with SQL for its time, such as {''prepaid'':
      ''prepaid_at''}.'
  - name: dropout
    type: string
    description: SQL for the time at which the subject was lost from view.
  - name: entry
    type: string
    description: SQL for the time at which observation began, if that was after the origin.
  - name: observed_until
    type: string
    description: SQL for the row's own planned end of observation.
  - name: subject
    type: string
    description: SQL for who the row is about, when one subject can have several. Errors are then clustered.
  - name: same_day
    type: string
    description: '''keep'' (default), or ''exclude'' to take out spells that exit on their reference day.'
  - name: timezone
    type: string
    description: 'The zone in which dates are counted. Default: UTC.'
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
  - name: ends
    type: string
    description: "SQL for the end of a term that is known from the start. After it the event is impossible."
  - name: confirmed_after
    type: string
    description: "How much later than its date an exit is known, such as '30 days'."
  - name: count
    type: string
    description: "SQL for the number of identical subjects that the row stands for."
- name: spells_from_durations
  description: A study from a table that holds durations and no dates.
  arguments:
  - name: subjects
    type: relation
    description: One row for each spell.
  - name: id
    type: string
    description: SQL for the key. Rows that share one are excluded.
  - name: duration
    type: string
    description: SQL for the time from the origin to the exit, in `unit`.
  - name: event
    type: string
    description: SQL that is true if the spell ended in the event.
  - name: unit
    type: string
    description: 'hour, day, week, month or year. Default: day.'
  - name: competing
    type: dict[str, str]
    description: Causes that make the event impossible, each with SQL that is true if it ended the spell.
  - name: entry
    type: string
    description: SQL for the time from the origin to the start of observation.
  - name: followup
    type: string
    description: SQL for the time from the origin to the extract. Without it, all censoring counts as
      dropout.
  - name: subject
    type: string
    description: SQL for who the row is about, when one subject can have several. Errors are then clustered.
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
  - name: count
    type: string
    description: "SQL for the number of identical subjects that the row stands for."
- name: spells_from_events
  description: One spell for each origin row, ended by the subject's first later row in `events`, such
    as a discharge and the next admission.
  arguments:
  - name: origins
    type: relation
    description: One row for each spell.
  - name: events
    type: relation
    description: One row for each event. It may be the same table.
  - name: id
    type: string
    description: SQL for the key. Rows that share one are excluded.
  - name: subject
    type: string
    description: SQL on `origins` for who the row is about.
  - name: origin
    type: string
    description: SQL for the time at which the clock starts.
  - name: event
    type: string
    description: SQL on `events` for the event's time. After a date origin, only later days count.
  - name: as_of
    type: string
    description: The last fully observed day, as an ISO date or as SQL. Anything later is ignored.
  - name: unit
    type: string
    description: 'hour, day, week, month or year. Default: day.'
  - name: event_subject
    type: string
    description: 'SQL on `events` for the subject. Default: the same as `subject`.'
  - name: where
    type: string
    description: A condition on `events`.
  - name: competing
    type: dict[str, str]
    description: 'Causes that make the event impossible, each with SQL for its time, such as {''prepaid'':
      ''prepaid_at''}.'
  - name: dropout
    type: string
    description: SQL for the time at which the subject was lost from view.
  - name: same_day
    type: string
    description: '''keep'' (default), or ''exclude'' to take out spells that exit on their reference day.'
  - name: timezone
    type: string
    description: 'The zone in which dates are counted. Default: UTC.'
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
  - name: same_day_event
    type: any
    description: 'Whether an event on the origin''s own day counts, where dates alone cannot order the
      two: true, false, or a condition on the event''s row. Unset, none counts and the checks report them.'
  - name: event_id
    type: string
    description: 'The `id` of the origin that an event''s row belongs to, so that a row is never its own
      event. Default: `id`, if both relations are one.'
- name: spells_from_activity
  description: A study in which the event is a stretch without activity. It is dated when the stretch
    is complete.
  arguments:
  - name: activity
    type: relation
    description: One row for each activity.
  - name: id
    type: string
    description: SQL for the subject, on `activity` and on `subjects`.
  - name: at
    type: string
    description: SQL for the activity's time.
  - name: inactive_for
    type: string
    description: The stretch, such as '90 days'. Activity on its last day prevents the event.
  - name: as_of
    type: string
    description: The last fully observed day, as an ISO date or as SQL. Anything later is ignored.
  - name: unit
    type: string
    description: 'hour, day, week, month or year. Default: day.'
  - name: recurrent
    type: bool
    description: 'Whether someone who comes back starts a new spell. Default: true.'
  - name: subjects
    type: relation
    description: One row for each subject, which supplies `origin`, `event`, `competing` and `keep`.
  - name: origin
    type: string
    description: 'SQL for the start of the first spell. Default: the first activity.'
  - name: event
    type: string
    description: SQL for the time of an explicit cancellation.
  - name: competing
    type: dict[str, str]
    description: 'Causes that make the event impossible, each with SQL for its time, such as {''prepaid'':
      ''prepaid_at''}.'
  - name: timezone
    type: string
    description: 'The zone in which dates are counted. Default: UTC.'
  - name: keep
    type: list[str]
    description: Columns to carry through. Name an expression with `as`.
  - name: same_day
    type: string
    description: '''keep'' (default), or ''exclude'' to take out spells that exit on their reference day.'
- name: landmarks
  description: Restarts the clock at the end of each reference day, for every spell then open. The result
    is a study, with `tenure` and `days_inactive`.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: every
    type: string
    description: The step between reference days, such as '1 month'.
  - name: start
    type: string
    description: The first reference day, as an ISO date or as SQL. A month end gives month ends.
  - name: end
    type: string
    description: 'The last possible reference day. Default: `as_of`.'
  - name: align
    type: string
    description: Which bound the grid passes through. With 'end' it is counted back from there, so that
      `as_of` is always a landmark, and `start` is only the earliest possible day.
- name: rewind
  description: The study as it stood at the end of an earlier day. Later exits are censored again there.
  arguments:
  - name: spells
    type: relation
    description: 'A study: the result of a `spells*` macro or of `landmarks`.'
  - name: as_of
    type: string
    description: That day, as an ISO date or as SQL.
- name: spells_from_periods
  description: A study from subscriptions, policies or contracts. The event is the end of cover.
  arguments:
  - name: periods
    type: relation
    description: One row for each period of cover. They may overlap.
  - name: id
    type: string
    description: SQL for whose period it is.
  - name: start
    type: string
    description: SQL for its first day.
  - name: end
    type: string
    description: SQL for its last day; NULL if it is still open.
  - name: as_of
    type: string
    description: The last fully observed day, as an ISO date or as SQL. Anything later is ignored.
  - name: grace
    type: string
    description: 'A period that starts this soon after the latest end continues the spell. Default: 1
      day.'
  - name: unit
    type: string
    description: 'hour, day, week, month or year. Default: day.'
  - name: competing
    type: dict[str, str]
    description: Causes that make the event impossible, each with SQL for its time, or a condition on
      the period that ends the spell.
  - name: recurrent
    type: bool
    description: 'Whether a win-back starts a new spell. Default: true.'
  - name: timezone
    type: string
    description: 'The zone in which dates are counted. Default: UTC.'
  - name: keep
    type: list[str]
    description: Columns to carry through, from a spell's first period.
- name: spells_from_panel
  description: A study from a table with a row for each subject and period.
  arguments:
  - name: panel
    type: relation
    description: One row for each subject and period.
  - name: id
    type: string
    description: SQL for whose row it is.
  - name: period
    type: string
    description: SQL for the last day of the period, which is one `unit`.
  - name: event
    type: string
    description: A condition. The first row on which it holds is the event.
  - name: as_of
    type: string
    description: The last fully observed day, as an ISO date or as SQL. Anything later is ignored.
  - name: origin
    type: string
    description: 'SQL for the day on which the clock starts. Default: the first row''s.'
  - name: competing
    type: dict[str, str]
    description: Causes that make the event impossible, each with its condition.
  - name: ends
    type: string
    description: SQL for the last day of a term that is known from the start.
  - name: cure_after
    type: int
    description: After this many clean rows following an event, a new spell starts.
  - name: unit
    type: string
    description: 'day, week, month or year. Default: month.'
  - name: keep
    type: list[str]
    description: Columns to carry through, from a spell's first row.
  - name: timezone
    type: string
    description: 'The zone in which dates are counted. Default: UTC.'
- name: episodes
  description: Each spell cut into consecutive pieces, for features that change.
  arguments:
  - name: spells
    type: relation
    description: A study.
  - name: every
    type: string
    description: Cut at each step from the origin, such as '1 month'.
  - name: changes
    type: relation
    description: Cut at each of its rows.
  - name: id
    type: string
    description: SQL for whose change it is, which matches `subject_id`.
  - name: at
    type: string
    description: SQL for when it happened. In a study without dates, a number in its unit.
