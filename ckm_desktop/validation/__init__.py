"""Grading hypotheses against later papers."""
