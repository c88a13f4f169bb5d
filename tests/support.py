"""What several test files need."""

import contextlib
import io
import subprocess
from importlib.resources import files
from pathlib import Path

from cluster import GLYPHPRESS
from cluster import free_port as free_port
from fontTools import subset
from fontTools.svgLib.path import parse_path
from fontTools.ttLib import TTFont

from glyphpress.fonts import build, raster, sources
from glyphpress.fonts.heights import Heights
from glyphpress.fonts.kerning import Kerning
from glyphpress.fonts.metadata import Metadata
from glyphpress.fonts.outline import OutlinePen
from glyphpress.v1.glyph_service_pb2 import Reference, References

ROOT = Path(__file__).parents[1]
HAND = ROOT / "examples/hand"
TOOLS = ROOT / ".tools"
CJK = files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc"


def noto(family):
    return files(f"fontpkg_noto_{family.lower()}") / f"files/Noto{family}[wdth,wght].ttf"


def small_font(text, family="Serif"):
    font = TTFont(noto(family))
    cutter = subset.Subsetter(
        subset.Options(layout_features=[], drop_tables=["GPOS", "GSUB", "GDEF"], name_IDs=["*"])
    )
    cutter.populate(text=text)
    cutter.subset(font)
    return font


def saved(thing, *args, **options):
    thing.save(file := io.BytesIO(), *args, **options)
    return file.getvalue()


def outline_of(glyph):
    """A reply's glyph, in font units with y up."""
    parse_path(glyph.svg_path, pen := OutlinePen())
    return pen.outline().transformed((1, -1))


def likeness(first, second):
    return float(raster.match(raster.normalised(first), raster.normalised(second)))


@contextlib.contextmanager
def served(*arguments, env=None):
    """`glyphpress serve` in a process of its own; gives its address."""
    command = [*GLYPHPRESS, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


def font_of(glyphs, kind="ttf"):
    """References that are these glyphs."""
    about = Metadata("Made", Heights(), "kr", [])
    file = build.assemble(build.encode(glyphs, kind), Kerning({}, {}), about, kind)
    return References(files=[Reference(data=file)])


def many_syllables():
    return font_of(sources.PLAIN.font.glyphs(map(chr, range(0xAC00, 0xD7A4, 461))))
