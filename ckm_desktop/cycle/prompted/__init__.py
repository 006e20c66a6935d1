"""The engine in which a language model writes, and code checks what it cites."""
