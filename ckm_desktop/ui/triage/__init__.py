"""The parts of the Hypotheses tab: the list, the card and the five-step checklist."""
