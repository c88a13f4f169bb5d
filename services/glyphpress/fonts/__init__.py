"""Character sets, outlines, rasterising, tracing, spacing and font files."""
