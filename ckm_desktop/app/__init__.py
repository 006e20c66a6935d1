"""What the window and the command line both do: updates, Today, settings and upkeep."""
