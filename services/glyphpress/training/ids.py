"""Derives fonts/data/han_components.txt from BabelStone's Ideographic Description Sequences.

python -m glyphpress.training.ids IDS.TXT.gz > han_components.txt
"""

import gzip
import re
import sys
from collections import Counter
from collections.abc import Iterable

_MIN_USES = 12  # a rarer part is split further


def _is_common(char: str) -> bool:
    return any(char.encode(codec, "ignore") for codec in ("gb2312", "big5", "shift_jis"))


def han_components(lines: Iterable[str]) -> dict[str, str]:
    """The parts of every character of GB 2312, Big5 and JIS X 0208 that has more than one."""
    parts: dict[str, str] = {}
    for line in lines:
        if found := re.match(r"U\+\w+\t(.)\t\^(.*?)\$", line):
            sequence = re.sub(r"\{\d+\}|[\u2ff0-\u2fff\u303e\uff1f]", "", found[2])
            if "\u31ef" not in sequence and sequence != found[1]:  # not by subtraction
                parts[found[1]] = sequence
    common = [char for char in parts if _is_common(char)]
    uses = Counter(part for char in common for part in set(parts[char]))

    def split(char: str, depth: int = 0) -> str:
        if uses[char] >= _MIN_USES or not parts.get(char) or depth > 8:
            return char
        return "".join(split(part, depth + 1) for part in parts[char])

    table = {char: "".join(dict.fromkeys(split(char))) for char in common}
    return {char: found for char, found in table.items() if found != char}


if __name__ == "__main__":
    with gzip.open(sys.argv[1], "rt", encoding="utf-8-sig") as file:
        sys.stdout.writelines(f"{char}{found}\n" for char, found in han_components(file).items())
