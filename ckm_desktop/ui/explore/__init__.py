"""Forecasts of links between concepts, and insights from two papers."""
