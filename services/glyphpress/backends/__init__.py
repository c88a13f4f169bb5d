"""Implementations of the inference seam."""
