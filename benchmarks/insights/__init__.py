"""Suggested parent pairs, anticipated insights and their judge, on public lineages."""
