"""Gathering, ranking and keeping papers."""
