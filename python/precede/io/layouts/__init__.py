"""A module for each way in which a file may hold orders."""
