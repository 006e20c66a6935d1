"""The parts of the Knowledge tab."""
