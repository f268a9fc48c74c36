"""Methods that learn from a matrix of scores. The registry lists the module of each."""
