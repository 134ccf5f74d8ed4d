"""Turning users' columns into numbers."""
