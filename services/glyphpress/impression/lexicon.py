"""From terms to tags: by name, by a near spelling, or by what the text model takes them to mean."""

import difflib
import json
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from glyphpress.errors import InvalidInputError, PreconditionError
from glyphpress.fonts.outline import Array
from glyphpress.impression import tags, words
from glyphpress.specs.repository import FORMAT
from glyphpress.v1.impression_service_pb2 import Tag, Term

Embed = Callable[[Sequence[str]], Awaitable[Array]]

_MEANS = 0.4  # the least cosine between a term and a tag that it means
_ALSO = 0.08  # a tag this near to the closest counts too
_LEANS = 0.6  # a tag leans to the kind that this share of its faces are of
_SLANTS = 0.45  # a tag may give an italic if this share of its faces are
_EXAMPLES = "elegant, playful, bold, serif, handwritten, rounded, vintage or techno"


class Lexicon:
    """The tags that some impression weights know."""

    def __init__(self, weights: Path) -> None:
        try:
            with safe_open(weights, "np") as file:
                header = json.loads(file.metadata()["glyphpress"])
                if header["format"] != FORMAT:
                    raise PreconditionError(f"{weights} was written by another Glyphpress version")
                config = header["config"]
                self.table, self.shares, self._vectors = (
                    file.get_tensor(name).astype(np.float32)
                    for name in ("cooccurrence", "shares", "anchors")
                )
        except (SafetensorError, KeyError, TypeError):
            raise PreconditionError(f"{weights} does not hold impression weights") from None
        self.tags: list[str] = config["tags"]
        self.glyphs_hash: str = config["glyphs_hash"]
        self._meanings = config["anchors"]
        self.known = tags.known(self.tags)

    def _spelt(self, text: str, cutoff: float) -> list[str]:
        close = difflib.get_close_matches(text, self.known, 3, cutoff)
        return list(dict.fromkeys(self.known[word] for word in close))

    def _meant(self, vector: Array) -> dict[str, float]:
        centre = self._vectors.mean(0)  # what all short phrases have in common
        anchors, vector = self._vectors - centre, vector - centre
        cosines = anchors @ vector / np.linalg.norm(anchors, axis=1) / np.linalg.norm(vector)
        if (best := cosines.max()) < _MEANS or not self._meanings[cosines.argmax()]:
            return {}
        found: dict[str, float] = {}
        for index in np.argsort(-cosines)[:4]:
            if (share := 1 - (best - cosines[index]) / _ALSO) > 0.2 and self._meanings[index]:
                found.setdefault(self._meanings[index], round(float(share), 2))
        return found

    async def understand(self, field: str, typed: str, embed: Embed) -> list[Term]:
        terms, meanings = words.terms(field, typed, self.known), dict[str, dict[str, float]]()
        for text, _ in terms:
            # A Korean word is a stem and its endings.
            stems = [text[:end] for end in range(len(text), 0, -1) if "가" <= text[0] <= "힣"]
            if word := next((word for word in (text, *stems) if word in self.known), None):
                meanings[text] = {self.known[word]: 1}
            elif len(text) > 5 and (close := self._spelt(text, 0.85)):
                meanings[text] = {close[0]: 1}
        if others := [t.text for t in terms if t.text not in meanings and not t.text.isdecimal()]:
            meanings |= zip(others, map(self._meant, await embed(others)), strict=True)
        if not any(meanings.get(text) and weight for text, weight in terms):
            close = [tag for text, _ in terms for tag in self._spelt(text, 0.6)][:4]
            advice = ", ".join(dict.fromkeys([*close, *_EXAMPLES.split(", ")]))
            raise InvalidInputError(field, f"none of it describes a typeface; try {advice}")
        return [
            Term(
                text=text,
                weight=weight,
                tags=[Tag(name=name, score=s) for name, s in meanings.get(text, {}).items()],
            )
            for text, weight in terms
        ]

    def wishes(self, terms: Sequence[Term]) -> Array:
        """Each tag's weight; negative for one that is not wanted."""
        wishes = np.zeros(len(self.tags), np.float32)
        for term in terms:
            for tag in term.tags:
                wishes[self.tags.index(tag.name)] += term.weight * tag.score
        return self._of_one_kind(wishes.clip(-2, 2))

    def _of_one_kind(self, wishes: Array) -> Array:
        """Where a kind is named, shun any other that the rest of the tags lean to.

        Or else a rare tag outweighs the kind: most elegant faces are scripts.
        """
        kinds, wanted = np.flatnonzero(np.isin(self.tags, tags.KINDS)), wishes.clip(0, 1)
        rivals = (self.table[wanted > 0][:, kinds] > _LEANS).any(0) & (wishes[kinds] == 0)
        wishes[kinds[rivals]] -= wanted[kinds].max(initial=0)
        return wishes

    def unasked_italics(self, wishes: Array, logits: Array) -> Array:
        """Which of some classified looks slant, when nothing in the wishes suggests that."""
        italic, upright = (np.isin(self.tags, [tag]) for tag in ("italic", "upright"))
        may = (self.table[wishes > 0][:, italic] > _SLANTS).any() or (wishes[upright] < 0).any()
        return np.asarray((logits[:, italic] > 0).any(1) & ~may)

    def condition(self, wishes: Array) -> Array:
        """The tags that a font of these wishes would have, with the missing ones estimated."""
        wanted, shunned = wishes.clip(0), (-wishes).clip(0, 1)
        condition = tags.complete(wanted, self.table) if wanted.any() else self.shares.copy()
        for index in np.flatnonzero(wanted):
            rivals = [self.tags.index(t) for t in tags.rivals(self.tags[index]) if t in self.tags]
            condition[rivals] *= 1 - min(wanted[index], 1) * (wanted[rivals] == 0)
        # The generator understates a width, as most faces have neither of the two.
        condition[np.isin(self.tags, ("wide", "condensed")) & (wanted > 0)] *= 1.5
        # Nearly every face is proportional, so that says little of a shunned tag.
        with_shunned = (self.table - self.shares).clip(0) / (1 - self.shares).clip(0.5)
        np.fill_diagonal(with_shunned, 1)
        lowered = 1 - (shunned[:, None] * with_shunned).max(0) * (wanted == 0)
        return np.asarray(condition * lowered, np.float32).clip(0, 1.7)
