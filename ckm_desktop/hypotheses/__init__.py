"""Cards: where they come from, their prior work, their triage and their pilots."""
