"""Adding glyphs to an existing font, and changing nothing that it has."""
