"""The values that every other package shares, with errors, jobs and edits."""
