"""The demo: a simulation with a known truth, a real retailer and a censoring lab."""
