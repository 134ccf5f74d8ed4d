"""Batches of tensors for training and inference."""
