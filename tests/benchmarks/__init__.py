"""Measurements, run as `python -m tests.benchmarks.NAME`. None of them is a test."""
