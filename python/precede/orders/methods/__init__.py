"""Methods that learn from example orders. The registry lists the module of each."""
