"""What an abstract says, found by patterns alone: its moves, names, aims and mechanism."""
