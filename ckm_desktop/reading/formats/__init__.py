"""The files that papers are imported from."""
