"""Timings. Each module has a `cases` function that yields what to time."""
