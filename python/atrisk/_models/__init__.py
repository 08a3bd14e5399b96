"""Models of risk: fitting, backtests, saved models and scoring."""
