"""What one call may ask for. The client, the gateway and the readers all hold to these."""

MAX_MESSAGE_BYTES = 4 << 20  # what stock gRPC clients accept
CHUNK_BYTES = 1 << 20
MAX_UPLOAD_BYTES = 96 << 20
MAX_STYLE_BYTES = MAX_MESSAGE_BYTES - (256 << 10)
MAX_REFERENCES = 4096  # files
MAX_PIXELS = 50_000_000  # in one picture
MAX_PAGES = 12  # of one PDF, and of grids in one call
MAX_UNPACKED_BYTES = 128 << 20  # of one web font
MAX_GLYPH_POINTS = 20_000
MAX_TEXT = 200_000  # code points in a text field, repeats included
MAX_GLYPHS = 256  # in GenerateGlyphs
MAX_FONT_GLYPHS = 40_000
MAX_IMAGE_SIZE = 512
MAX_FAMILY_NAME = 31
MAX_IMPRESSION = 500  # characters
MAX_TERMS = 24
MAX_TERM_WEIGHT = 2
MAX_CANDIDATES = 32
MAX_SAMPLE = 60  # characters on a sheet of candidates
