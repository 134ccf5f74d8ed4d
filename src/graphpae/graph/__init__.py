"""Graphs as plain NumPy and SciPy arrays."""
