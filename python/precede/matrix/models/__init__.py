"""Statistics of plain arrays in which NaN is a gap. Matrix methods and their intervals use them."""
