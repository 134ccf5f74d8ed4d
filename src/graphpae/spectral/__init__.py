"""Laplacian eigenvectors and the distances between them."""
