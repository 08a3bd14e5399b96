version: 2

macros:
  - name: stored_scores
    description: >
      The table that `atrisk score` fills, for a model named `<study>_scores`. It exists before the first
      scoring run and keeps its rows through `dbt run --full-refresh`. Its columns are `spell_id`,
      `subject_id`, `scored_on`, `model`, `horizon`, `risk`, `model_id` and `challenger`.
    arguments:
      - name: spells
        type: relation
        description: The study that is scored. Its ids give the table's ids their types.

  - name: stored_predictions
    description: >
      The table that `atrisk fit` fills with its held-out predictions, for a model named
      `<study>_predictions`. It exists before the first fit and keeps its rows through
      `dbt run --full-refresh`. Its columns are `spell_id`, `model`, `horizon` and `risk`.
    arguments:
      - name: spells
        type: relation
        description: The study that is modelled. Its ids give the table's ids their type.
