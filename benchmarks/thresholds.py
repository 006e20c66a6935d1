"""Figures held against their thresholds. Every benchmark ends by calling `require`."""

import sys
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    threshold: str
    met: bool


def at_least(name, value, least):
    return Figure(name, value, f"at least {least:g}", value >= least)


def at_most(name, value, most):
    return Figure(name, value, f"at most {most:g}", value <= most)


def require(figures):
    """Print every figure beside its threshold, then exit with status 1 if any was missed."""
    figures = list(figures)
    for name, value, threshold, met in figures:
        print(f"{'met' if met else 'MISSED':6} {name}: {value:.4g} ({threshold})", flush=True)
    if missed := sum(not figure.met for figure in figures):
        sys.exit(f"Missed {missed} of {len(figures)} thresholds.")
