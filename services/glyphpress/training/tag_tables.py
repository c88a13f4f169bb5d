"""Reading the tags that people gave to font families."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from glyphpress.errors import InvalidInputError
from glyphpress.impression import tags
from glyphpress.impression.words import plain
from glyphpress.training.tables import read_table

_LEAST_WEIGHT = 40  # of 100
_NO_IMPRESSIONS = re.compile(
    "quality|special use|color|gradient|hinted|icons|looped|loopless"
    "|arabic|cambodian|hebrew|japanese|khmer|korean"
)


def family_key(name: str) -> str:
    return re.sub(r"\W", "", plain(name))


def _rows(path: Path) -> Iterator[tuple[str, str, float]]:
    """Family, tag and weight."""
    if path.suffix.lower() != ".json":
        for row in read_table(path, "family", "tag"):
            try:
                weight = float((row.get("weight") or "100").replace(",", "."))
            except ValueError:
                weight = -1
            if not 0 <= weight <= 100:
                cause = f"{row['family']}: {row['weight'][:20]!r} is no weight from 0 to 100"
                raise InvalidInputError(str(path), cause)
            yield row["family"], row.get("tag", ""), weight
        return
    try:
        table = json.loads(path.read_bytes())
    except ValueError as error:
        raise InvalidInputError(str(path), f"it is not JSON: {error}") from None
    lists = table.values() if isinstance(table, dict) else [None]
    if not all(isinstance(one, list) and all(isinstance(t, str) for t in one) for one in lists):
        raise InvalidInputError(str(path), 'write it like {"Family": ["elegant", "serif"]}')
    yield from ((family, tag, 100) for family, words in table.items() for tag in words)


def read_tags(paths: Iterable[Path]) -> dict[str, set[str]]:
    """Each family's tags, less those that are measured on each face instead."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for path in paths:
        for family, tag, weight in _rows(path):
            steps = [plain(step) for step in tag.strip("/").split("/")]
            if not steps[-1] or any(map(_NO_IMPRESSIONS.fullmatch, steps)):
                continue
            names = steps[-1:] if weight >= _LEAST_WEIGHT else []
            if steps[0] in tags.KINDS and weight and steps[-1] != "handwritten":
                names.append(steps[0])  # a path under a kind is that tag as well
            names = [tags.aliases().get(name, name) for name in names]
            found[family_key(family)].update(name for name in names if name not in tags.MEASURED)
    return {family: names for family, names in found.items() if names}
