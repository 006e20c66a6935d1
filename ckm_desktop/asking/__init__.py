"""Questions put to the library, and their cited answers."""
