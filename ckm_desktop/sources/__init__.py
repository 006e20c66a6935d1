"""Where papers come from: arXiv, OpenAlex and the user's files."""
