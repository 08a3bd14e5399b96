models:
  - name: simulation_customers
    description: 20,000 simulated customers at month 36. The columns `true_*` are what no real extract shows.
  - name: simulation
    description: The study. One spell for each customer, from signup.
    config:
      meta:
        atrisk:
          horizon: 12
          subject_name: customer
          event_name: churn
          origin_name: signup
          independence: Signup dates are drawn apart from risk, and only the extract censors.
          reporting_delay: They are recorded at once.
    data_tests:
      - atrisk.study_checks:
          name: simulation_is_sound
          arguments: {horizon: 12, features: ref('simulation_features')}
  - name: simulation_training
    description: The study without its held-out quarter.
  - name: simulation_features
    description: The two features, as known at signup.
  - name: simulation_labels
    description: Churn within 12 months, NULL where that is not known yet, and the censoring weights.
  - name: simulation_person_months
    description: One row for each customer and fully observed month at risk, up to month 12.
  - name: simulation_curve
    description: The Kaplan-Meier curve, by month.
  - name: simulation_snapshot_labels
    description: The wrong training table, kept for comparison.
  - name: simulation_audit
    description: The label audit of the snapshot label and of the fixed-horizon label.
  - name: simulation_predictions
    description: Each model's risk of churn within 12 months, for the held-out customers.
  - name: simulation_evaluation
    description: The censoring-weighted Brier score and AUC of each model.
  - name: simulation_cohorts
    description: Each model's mean risk, and the true one, by months since signup.
  - name: simulation_scorecard
    description: Each model judged on snapshot labels, with censoring weights, and against the truth.
  - name: simulation_rates
    description: The held-out customers' 12-month rate under each way of labelling them.
