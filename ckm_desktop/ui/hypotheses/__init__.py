"""Cards, their triage and their pilots."""
