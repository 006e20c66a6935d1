"""Grading hypotheses against later papers: judges, the track record and backtests."""
