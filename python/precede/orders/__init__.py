"""Learning from example orders."""
