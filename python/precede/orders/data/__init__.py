"""`Orders`, its parts, and its constructors from each shape of table."""
