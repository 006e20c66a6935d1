"""What an abstract says, in its authors' own sentences."""
