-- The share of churn that a campaign would reach, if it went to each model's riskiest customers.
{{ atrisk.lift(ref("retail"), ref("retail_predictions"), top=[0.1, 0.2]) }}
