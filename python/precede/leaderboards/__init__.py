"""One overall order, with how sure it is."""
