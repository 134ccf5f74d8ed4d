"""Encoders, decoders, corruptions and losses."""
