"""Molecules as graphs, fingerprints and descriptors, through RDKit."""
