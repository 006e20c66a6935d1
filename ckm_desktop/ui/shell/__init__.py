"""The window's frame and its life, from start to quit."""
