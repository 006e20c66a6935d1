"""The blind test: the app and a chat window write from the same papers, and a judge scores both."""
