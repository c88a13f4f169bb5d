"""The layout service: posters, and the layouts of documents and screens."""
