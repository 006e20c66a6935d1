"""The tabs of a topic."""
