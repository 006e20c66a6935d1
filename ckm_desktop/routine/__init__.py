"""The morning routine: run what is due and say what changed."""
