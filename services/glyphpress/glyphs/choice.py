"""Which model draws a character."""

from collections import Counter
from collections.abc import Mapping

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.scripts import SCRIPTS, SQUARE_SCRIPTS, script_of
from glyphpress.glyphs.style import studied_by
from glyphpress.specs.glyphs import FTRANSGAN, MXFONT
from glyphpress.v1 import glyph_service_pb2 as pb
from glyphpress.v1.style_pb2 import Style

NUMBERS = {MXFONT.name: pb.MODEL_MXFONT, FTRANSGAN.name: pb.MODEL_FTRANSGAN}
_ASKED = {pb.MODEL_UNSPECIFIED: None} | {number: name for name, number in NUMBERS.items()}
_FEW = 3  # references in a script that make it a script of the references


def asked_for(model: pb.Model.ValueType) -> str | None:
    if model not in _ASKED:
        raise InvalidInputError("model", f"there is no model {model}")
    return _ASKED[model]


def by_script(
    style: Style, asked: str | None, better: Mapping[tuple[str, str], str]
) -> dict[str, str]:
    """The model for each script: the one asked for, or the better one from the references' script.

    That is the script itself if the references show it, and otherwise their commonest. A style with
    no references is one of Latin letters.
    """
    studied, chosen = [study.character for study in style.studies], {}
    for script in SCRIPTS:
        seen = Counter(script_of(studied[i]) for i in studied_by(studied, script in SQUARE_SCRIPTS))
        origin = (
            script if seen[script] >= _FEW else max(seen, key=seen.__getitem__, default="latin")
        )
        chosen[script] = asked or better.get((origin, script), MXFONT.name)
    wide = next((script for script in ("hangul", "han", "kana") if script in seen), "han")
    return chosen | {"wide": chosen[wide]}
