"""Forecasts of concept links, after Hakken."""
