"""The Ask page: search, questions and their answers."""
