"""Glyphpress makes type and sets it."""

__version__ = "0.1.0"
