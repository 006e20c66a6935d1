"""How hypotheses and topics have fared."""
