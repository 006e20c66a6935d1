"""The CKM cycle: fold papers into the knowledge state and propose hypotheses."""
