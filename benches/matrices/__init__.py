"""Accuracy of the matrix methods on real data, beside their peers."""
