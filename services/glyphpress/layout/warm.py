"""Imported by each of the layout service's workers as it starts."""

import glyphpress.layout.candidates
import glyphpress.layout.jobs  # noqa: F401
