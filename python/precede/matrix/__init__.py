"""Learning from a table of scores with gaps."""
