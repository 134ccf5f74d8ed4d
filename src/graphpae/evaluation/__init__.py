"""Scoring embeddings beside baselines. Only this layer sees labels."""
