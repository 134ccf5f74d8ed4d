"""Fused operations, each with a plain-torch twin that defines it."""
