"""Papers: the library, search, a topic's ranked list and the reading pane."""
