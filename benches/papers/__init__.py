"""The experiments of both papers, run again."""
