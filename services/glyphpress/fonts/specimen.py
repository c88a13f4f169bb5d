"""Pictures of glyphs and of text."""

import io
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
from PIL import Image

from glyphpress.fonts import raster
from glyphpress.fonts.kerning import Kerning
from glyphpress.fonts.outline import MOVE, OFF, UNITS_PER_EM, Array, Glyph, Outline
from glyphpress.fonts.scripts import script_of

_TOP, _BOTTOM = 1000, -280
_WIDTH, _MARGIN = 1600, 60
_TYPED = 300  # characters of a caller's text that are shown

# A word or two to show large, and everyday sentences.
SAMPLES = {
    "hangul": (
        "봄날의 편지",
        "오늘 아침에는 날씨가 맑아서 동네 공원을 천천히 걸었습니다. 돌아오는 길에 빵집에 들러 "
        "따뜻한 커피와 우유를 샀고, 오후에는 도서관에서 친구를 만나 함께 책을 읽었습니다.",
    ),
    "han": (
        "山高水清",
        "今天早上天气很好，我们一起去公园散步。回家的路上买了一些水果和面包，"
        "下午在图书馆看书，晚上和朋友吃饭的时候说起了明年的工作。",
    ),
    "kana": (
        "はるのたより",
        "けさは とても いい てんきだったので、ちかくの こうえんを ゆっくり あるきました。"
        "かえりに スーパーで パンと コーヒーと トマトを かいました。",
    ),
    "cyrillic": (
        "Живой шрифт",
        "Сегодня утром была хорошая погода, и мы долго гуляли в парке. По дороге домой купили "
        "свежий хлеб и молоко, а вечером читали книги и пили чай с друзьями.",
    ),
    "greek": (
        "Καλημέρα",
        "Σήμερα το πρωί ο καιρός ήταν καλός και περπατήσαμε στο πάρκο. Στο δρόμο για το σπίτι "
        "αγοράσαμε ψωμί και γάλα, και το βράδυ διαβάσαμε ένα βιβλίο με τους φίλους μας.",
    ),
    "latin": (
        "Type & Vigour",
        "We left the house just after 7 and walked quickly to the market. Mary bought fresh bread, "
        "six eggs and a dozen apples for 25 dollars. By evening the whole family was home again.",
    ),
}


def png(coverage: Array) -> bytes:
    image = Image.fromarray((255.5 - 255 * coverage).astype(np.uint8))
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def _band(glyph: Glyph, scale: float, top: float, bottom: float) -> Array:
    left, right = min(glyph.box.left, 0), max(glyph.box.right, glyph.advance or 0)
    edges = (glyph.outline.edges() - (left, top)) * (scale, -scale)
    return raster.fill(edges, max(1, round((right - left) * scale)), round((top - bottom) * scale))


def picture(glyph: Glyph, height: int, bottom: float = _BOTTOM) -> Array:
    """A glyph on a band from above the accents to below the descenders."""
    return _band(glyph, height / (_TOP - bottom), _TOP, bottom)


def svg_path(outline: Outline) -> str:
    commands, pending = [], []
    points = np.rint(outline.points * (1, -1)).astype(int).tolist()
    for (x, y), tag in zip(points, outline.tags.tolist(), strict=True):
        pending.append(f"{x} {y}")
        if tag != OFF:
            commands.append(("ZM" if tag == MOVE else " LQC"[len(pending)]) + " ".join(pending))
            pending.clear()
    return "".join(commands)[1:] + "Z" * bool(commands)


class Typesetter:
    """Sets lines of text in some glyphs, leaving out characters that they lack."""

    def __init__(self, glyphs: Mapping[str, Glyph], kerning: Kerning | None = None) -> None:
        self._glyphs, self._kerning = glyphs, kerning or Kerning({}, {})
        self._class = {char: key for key, chars in self._kerning.classes.items() for char in chars}

    def line(self, text: str) -> Glyph:
        parts, x = [], 0.0
        for before, char in pairwise(["", *(char for char in text if char in self._glyphs)]):
            x += self._kerning.pairs.get(
                (self._class.get(before, ""), self._class.get(char, "")), 0
            )
            parts.append(self._glyphs[char].outline.transformed(shift=(x, 0)))
            x += self._glyphs[char].advance or 0
        return Glyph(Outline.join(parts), x)

    def wrap(self, text: str, units: float) -> list[str]:
        lines, line, x = [], "", 0.0
        for char in (char for char in text if char in self._glyphs):
            line, x = line + char, x + (self._glyphs[char].advance or 0)
            if x > units and len(line) > 1:
                cut = line.rfind(" ") + 1 or len(line) - 1
                lines.append(line[:cut])
                line = line[cut:]
                x = sum(self._glyphs[kept].advance or 0 for kept in line)
        return [*lines, line] if line else lines

    def page(self, paragraphs: Iterable[tuple[str, int]], width: int, margin: int) -> Array:
        """Each paragraph at its size in pixels to the em."""
        bands = []
        for text, size in paragraphs:
            for line in self.wrap(text, (width - 2 * margin) * UNITS_PER_EM / size):
                glyph = self.line(line)
                top, bottom = max(glyph.box.top, _TOP), min(glyph.box.bottom, _BOTTOM)
                band = _band(glyph, size / UNITS_PER_EM, top, bottom)[:, : width - margin]
                bands.append(
                    np.pad(band, ((0, size // 8), (margin, width - margin - band.shape[1])))
                )
            bands.append(np.zeros((margin // 4, width), np.float32))
        return np.pad(np.concatenate(bands), ((margin, margin), (0, 0)))


def subset(
    glyphs: Mapping[str, Glyph], typed: str = ""
) -> tuple[dict[str, Glyph], list[tuple[str, int]]]:
    """The paragraphs of a font's specimen, any `typed` text first, and the glyphs they need."""
    words = "".join(char for char in typed[:_TYPED] if char in glyphs or char.isspace()).split()
    paragraphs = [(line, 160 if len(line) < 40 else 72)] if (line := " ".join(words)) else []
    for word, text in SAMPLES.values():
        if all(char in glyphs for char in word + text):
            paragraphs += [(word, 200), (text, 44), (text, 20)]
    by_script: dict[str, list[str]] = {}
    for char in sorted(glyphs):
        by_script.setdefault(script_of(char), []).extend(char.strip())
    for script, chars in by_script.items():
        shown = chars[:340] if script == "latin" else chars[:: len(chars) // 130 + 1]
        paragraphs.append(("".join(shown), 54))
    return {char: glyphs[char] for text, _ in paragraphs for char in text}, paragraphs


def specimen(
    glyphs: Mapping[str, Glyph], paragraphs: list[tuple[str, int]], kerning: Kerning
) -> bytes:
    return png(Typesetter(glyphs, kerning).page(paragraphs, _WIDTH, _MARGIN))
