"""The places that the sidebar leads to."""
