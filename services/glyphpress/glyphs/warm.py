"""Imported by each worker as it starts, so that no call pays for loading."""

import numpy as np

import glyphpress.glyphs.service  # noqa: F401
from glyphpress.fonts.trace import trace
from glyphpress.glyphs.inking import thin

_square = np.pad(np.ones((9, 9), bool), 3)
trace(_square - 0.5, sharp=True)
thin(_square)
