"""Runs of many trainings: the paper's tables, and the search for settings."""
