macros:
  - name: features_as_of
    description: One row for each usable spell, with features from what was known at its reference time.
    arguments:
      - name: spells
        type: relation
        description: "A study: the result of a `spells*` macro or of `landmarks`."
      - name: sources
        type: list[any]
        description: Calls to `event_features` and `snapshot_features`.
      - name: keep
        type: list[str]
        description: Columns of the spells to carry through. Name an expression with `as`.

  - name: event_features
    description: A source for `features_as_of` with a row for each thing that happened.
    arguments:
      - name: relation
        type: relation
        description: The table of events.
      - name: name
        type: str
        description: The start of each feature's name.
      - name: id
        type: str
        description: Whose event it is.
      - name: at
        type: str
        description: When it happened. A date counts as the end of its day.
      - name: windows
        type: list[str]
        description: "How far back to look, such as `['30 days', 'all']`. Default: `['all']`."
      - name: sum
        type: list[str]
        description: Numbers to add up in each window.
      - name: avg
        type: list[str]
        description: Numbers to average in each window.
      - name: min
        type: list[str]
        description: Columns whose least value in each window is wanted.
      - name: max
        type: list[str]
        description: Columns whose greatest value in each window is wanted.
      - name: count_distinct
        type: list[str]
        description: Columns whose different values are counted in each window.
      - name: last
        type: list[str]
        description: Columns to take from the latest row, NULL or not.
      - name: where
        type: str
        description: A condition on the rows. It must not use anything learned after the event.
      - name: known_at
        type: str
        description: When the row arrived. It is hidden until then.
      - name: lag
        type: str
        description: An interval, such as `'2 days'`, by which the reference time is moved back.
      - name: tie_break
        type: str
        description: Among rows at one time, the greatest is the latest.
      - name: "on"
        type: str
        description: "The column of the spells that matches `id`. Default: `subject_id`."
      - name: previous
        type: bool
        description: "Each limited window also gives the one before it, such as `orders_count_prev_30d`."
      - name: per
        type: dict[str, list[any]]
        description: "Values of columns that each get windowed features of their own, such as `{'topic':
          ['billing', 'bug']}`."
      - name: days_until
        type: list[str]
        description: "Dates in the latest row, to count the days to from the reference time."

  - name: snapshot_features
    description: A source for `features_as_of` with a row for each version, such as a dbt snapshot.
    arguments:
      - name: relation
        type: relation
        description: The table of versions.
      - name: name
        type: str
        description: The start of each feature's name.
      - name: id
        type: str
        description: Whose version it is.
      - name: columns
        type: list[str]
        description: Columns to take from the version in force.
      - name: valid_from
        type: str
        description: "When the version began. Default: `dbt_valid_from`."
      - name: valid_to
        type: str
        description: "When it ended; NULL while it lasts. Default: `dbt_valid_to`."
      - name: "on"
        type: str
        description: "The column of the spells that matches `id`. Default: `subject_id`."

  - name: feed_coverage
    description: One row that says whether a source reaches a study's `as_of`. The generic test
      `atrisk.as_of_is_covered` takes the same arguments, with the tested model as `spells`.
    arguments:
      - name: spells
        type: relation
        description: A study with dates.
      - name: source
        type: relation
        description: A table that feeds the study or its features.
      - name: at
        type: str
        description: When each row happened.
      - name: gap
        type: str
        description: The longest silence that is normal, such as `'2 days'`.
      - name: where
        type: str
        description: A condition on the rows, to watch one part of a feed.
