"""From a hypothesis card to a pilot and its outcome."""
