"""Insights anticipated from two parent papers, after GIANTS."""
