"""Labelled data: from what users hold to the integer and float arrays that methods work on."""
