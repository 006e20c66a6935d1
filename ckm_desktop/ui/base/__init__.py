"""What every screen is built on: the context, background work, commands and the theme."""
