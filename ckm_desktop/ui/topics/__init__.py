"""Setting a topic up, and its knowledge."""
