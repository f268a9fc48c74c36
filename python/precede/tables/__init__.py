"""Frames, labels, cell values, attribute encoding and folds, for orders and matrices alike."""
