"""Forecast quality and cost: `python -m tests.benchmarks.forecasts [links|labels|scale]`."""
