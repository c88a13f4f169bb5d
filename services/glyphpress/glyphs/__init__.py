"""The glyph service: read references, draw glyphs, assemble fonts."""
