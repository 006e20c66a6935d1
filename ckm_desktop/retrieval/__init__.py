"""Vectors, ranking and matching."""
