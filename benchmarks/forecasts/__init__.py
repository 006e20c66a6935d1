"""Forecast quality and cost: `python -m benchmarks.forecasts [links|labels|scale]`."""
