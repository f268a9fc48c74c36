"""The base classes of methods. They own labels, validation, scoring and saving."""
