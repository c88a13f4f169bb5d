"""Reading a caller's files into glyphs. All of this runs in a worker."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.fontfile import SIGNATURES, FontError, FontFile
from glyphpress.fonts.outline import Glyph
from glyphpress.fonts.trace import without_overlaps
from glyphpress.glyphs import pictures, repertoire
from glyphpress.glyphs.sheets import read_grids, read_marked
from glyphpress.glyphs.style import MAX_UNITS, shipped_candidates
from glyphpress.imaging import decode, sheets
from glyphpress.imaging.decode import PictureError
from glyphpress.specs import charsets, limits
from glyphpress.v1.glyph_service_pb2 import Reference, References

_SMALLEST_SHEET = 500  # pixels; a smaller picture that is named after a character is that glyph


@contextmanager
def blamed(field: str, file: Reference) -> Iterator[None]:
    try:
        if not file.data:
            raise FontError("the file is empty")
        yield
    except (FontError, PictureError) as error:
        name = "".join(char for char in file.name[-60:] if char.isprintable())
        raise InvalidInputError(field, f"{name}: {error}" if name else str(error)) from None


def is_visible(char: str) -> bool:
    """Whether a character has a glyph of its own with ink in it, unlike a space or a bare mark."""
    return not unicodedata.category(char).startswith(("Z", "M", "Cc", "Cf", "Cs"))


def open_font(file: Reference) -> FontFile:
    return FontFile.parse(file.data, file.face_index, file.axes)


def checked_glyph(font: FontFile, char: str) -> Glyph | None:
    glyph = font.glyph(char)
    if glyph is None:
        return None
    reach = max(np.abs(glyph.outline.points).max(), abs(glyph.advance or 0))
    if len(glyph.outline) > limits.MAX_GLYPH_POINTS or reach > MAX_UNITS:
        limit = f"{limits.MAX_GLYPH_POINTS:,} points and {MAX_UNITS // 1000} ems"
        raise FontError(f"the glyph for {charsets.label(char)} is past the limit of {limit}")
    outline = without_overlaps(glyph.outline).rounded()
    return Glyph(outline, max(glyph.advance or 0, 0)) if outline.has_ink else None


class Given:
    """The glyphs in some references. A font's are read only when they are asked for."""

    def __init__(self, references: References) -> None:
        if not 0 < len(references.files) <= limits.MAX_REFERENCES:
            cause = f"{len(references.files):,} files; give from 1 to {limits.MAX_REFERENCES:,}"
            raise InvalidInputError("references.files", cause)
        self._files = references.files
        self.listed = repertoire.distinct(
            "references.characters", references.characters, limits.MAX_FONT_GLYPHS
        )
        self.listed = "".join(filter(is_visible, self.listed))
        self.fonts: dict[int, FontFile] = {}
        self._holders: dict[str, list[int]] = {}
        self._cutouts: dict[str, pictures.Cutout] = {}
        self._grids: list[tuple[int, sheets.Page]] = []
        for index, file in enumerate(references.files):
            with blamed(f"references.files[{index}]", file):
                self._add(index, file)
        if self._grids:
            index = self._grids[0][0]
            order = filter(is_visible, charsets.compose(references.characters))
            with blamed(f"references.files[{index}]", self._files[index]):
                self._keep(read_grids([page for _, page in self._grids], "".join(order)))
            # A box that was left empty is no error.
            self.listed = "".join(char for char in self.listed if char in self._holders)
        self._glyphs: dict[str, Glyph | None] = dict(
            pictures.place(self._cutouts) if self._cutouts else {}
        )
        if absent := [char for char in self.listed if not self.glyph(char)]:
            names = ", ".join(map(charsets.label, absent[:8])) + " and more" * (len(absent) > 8)
            raise InvalidInputError(
                "references.characters", f"no reference has a glyph for {names}"
            )
        if not self._holders:
            raise InvalidInputError("references", "they hold no glyphs: is the sheet blank?")

    def _add(self, index: int, file: Reference) -> None:
        if file.data.startswith(SIGNATURES):
            self.fonts[index] = open_font(file)
            chars = self.listed or filter(is_visible, self.fonts[index].characters())
            for char in chars:
                self._holders.setdefault(char, []).append(index)
            return
        named = charsets.compose(file.character) or pictures.character_in(file.name)
        if len(self._files) == 1 and self.listed and not file.character:
            named = (named or self.listed) if len(self.listed) == 1 else None  # else it is a grid
        if decode.is_pdf(file.data):
            for image in decode.pdf_pages(file.data):
                self._add_page(index, sheets.read_page(image, sheets.find_marks(image)))
            return
        image = decode.picture(file.data)
        may_be_sheet = not named or min(image.size) >= _SMALLEST_SHEET
        marks = sheets.find_marks(image) if may_be_sheet else None
        if marks or not named:
            self._add_page(index, sheets.read_page(image, marks))
        elif len(named) == 1 and not self._needs(named):
            return
        elif len(named) != 1 or not is_visible(named) or not shipped_candidates(named):
            raise pictures.no_skeleton(named[0])
        else:
            self._keep({named: pictures.cut_out(named, image)})

    def _add_page(self, index: int, page: sheets.Page) -> None:
        if page.number is not None:
            self._keep(read_marked(page, self._needs))
        elif not self.listed or not len(page.boxes):
            raise PictureError(
                "name a picture after its one character, like 가.png or U+AC00.png; for a sheet, "
                "show its corner marks, or give the characters in its boxes in reading order"
            )
        elif len(self._grids) == limits.MAX_PAGES:
            raise PictureError(f"the limit is {limits.MAX_PAGES} grids")
        else:
            self._grids.append((index, page))

    def _needs(self, char: str) -> bool:
        """Whether a picture of it would be used: it is wanted, and no earlier file has it."""
        wanted = not self.listed or char in self.listed
        return wanted and char not in self._cutouts and not self._from_fonts(char)

    def _keep(self, cutouts: Mapping[str, pictures.Cutout]) -> None:
        for char, cutout in cutouts.items():
            if self._needs(char):
                self._cutouts[char] = cutout
                self._holders.setdefault(char, [])

    def _from_fonts(self, char: str) -> Glyph | None:
        for index in self._holders.get(char, ()):
            with blamed(f"references.files[{index}]", self._files[index]):
                if glyph := checked_glyph(self.fonts[index], char):
                    return glyph
        return None

    @property
    def characters(self) -> list[str]:
        """All that may have a glyph."""
        return sorted(self._holders)

    @property
    def chosen(self) -> list[str]:
        """Those that the caller picked out, by name or with a picture."""
        return [*self.listed, *self._cutouts]

    def glyph(self, char: str) -> Glyph | None:
        if char not in self._glyphs:
            self._glyphs[char] = self._from_fonts(char)
        return self._glyphs[char]

    def glyphs(self, chars: Iterable[str]) -> dict[str, Glyph]:
        return {char: glyph for char in chars if (glyph := self.glyph(char))}
