"""The pages that the user sees first."""
