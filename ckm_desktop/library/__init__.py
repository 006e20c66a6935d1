"""The user's papers: adding, importing, fetching for a topic, ranking and search."""
