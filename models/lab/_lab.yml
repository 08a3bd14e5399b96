models:
  - name: lab_customers
    description: 10,000 simulated customers with a latent risk, a noisy measure of it and a true time of churn.
  - name: lab
    description: The lab's customers under nine kinds of dropout. Always group this study by `tilt`.
    config:
      meta:
        atrisk: {horizon: 12, subject_name: customer, event_name: churn, origin_name: signup}
  - name: lab_curves
    description: The true share that has churned beside each estimate of it, by tilt and month.
