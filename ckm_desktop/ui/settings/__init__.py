"""The tabs of the Settings dialog."""
