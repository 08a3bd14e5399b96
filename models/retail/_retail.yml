models:
  - name: retail_purchases
    description: The invoices that are not cancellations.
  - name: retail_customers
    description: One row for each customer who bought something.
  - name: retail_spells
    description: A spell runs from a purchase until 90 days pass without one. A comeback starts another.
    config:
      meta:
        atrisk: {horizon: 180, subject_name: customer, event_name: churn, origin_name: a first purchase or a comeback}
    data_tests:
      - atrisk.as_of_is_covered:
          name: retail_feed_reaches_as_of
          arguments: {source: ref('retail_purchases'), at: invoiced_at, gap: 2 days}
  - name: retail
    description: The study. One spell for each month end and customer who had not churned by then.
    config:
      meta:
        atrisk:
          horizon: 90
          subject_name: customer
          event_name: churn
          origin_name: a month end
          independence: Only the end of the log censors. Trade is seasonal, though, so cohorts do differ.
          reporting_delay: Churn is dated on the 90th day without a purchase, and is known on that day.
    data_tests:
      - atrisk.study_checks:
          name: retail_is_sound
          arguments: {horizon: 90, features: ref('retail_features')}
  - name: retail_training
    description: The study without its held-out quarter of customers.
  - name: retail_features
    description: Recency, frequency and spend, as known at each month end.
  - name: retail_labels
    description: Churn within 90 days, NULL where that is not known yet, and the censoring weights.
  - name: retail_person_months
    description: One row for each spell and fully observed 30 days at risk, up to day 90.
  - name: retail_curve
    description: The Kaplan-Meier curve of each market, with limits clustered by customer.
  - name: retail_snapshot_labels
    description: The wrong training table, kept for comparison.
  - name: retail_audit
    description: The label audit of the snapshot label and of the fixed-horizon label.
  - name: retail_predictions
    description: Each model's risk of churn within 90 days, for the held-out customers.
  - name: retail_evaluation
    description: The censoring-weighted Brier score and AUC of each model.
  - name: retail_cohorts
    description: Each model's mean risk, and the observed rate where it is known, by month end.
  - name: retail_scorecard
    description: Each model judged on snapshot labels and with censoring weights.
