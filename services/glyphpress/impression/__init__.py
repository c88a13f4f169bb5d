"""The impression service: fonts from words, and words for a font."""
