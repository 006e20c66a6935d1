"""The engine that needs no language model. It selects and arranges the authors' sentences."""
