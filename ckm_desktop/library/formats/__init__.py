"""One reader for each kind of file that can be imported."""
