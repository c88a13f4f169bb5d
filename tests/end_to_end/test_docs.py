"""Every block of code in the manual is run here, unless the line before it says otherwise:

<!-- run by: tests/some_file.py, and any difference -->
<!-- not run: the reason -->
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import numpy as np
import photos
import pytest
from support import ROOT, TOOLS, font_of

from glyphpress.cli import glyphpress
from glyphpress.fonts import sources
from glyphpress.specs.charsets import charset
from glyphpress.specs.sheets import FOR_CHARSET

PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
BLOCK = re.compile(r"^(?: *<!-- ([^\n]*) -->\n)? *```(\w*)\n(.*?)^ *```", re.S | re.M)


def commands(code):
    lines = code.replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def supply(name):
    """Write a file that the manual takes its reader to have, if this is one."""
    if name in ("Brand.ttf", "Brand.otf", "Logo.otf"):
        letters = sources.ALPHABETIC[3].font.glyphs(charset("ascii"))
        Path(name).write_bytes(font_of(letters, name[-3:]).files[0].data)
    elif name == "photo.heic":  # a JPEG: files are told by what they hold
        rng = np.random.default_rng(0)
        paper, _ = photos.filled(rng, FOR_CHARSET["hangul"][0])
        Path(name).write_bytes(photos.photographed(rng, paper))


def run_glyphpress(words, address):
    if words == ["serve"]:  # which is what gave `address`
        return
    supply(words[1] if words[1:] else "")
    if words[0] != "template":  # thousands of syllables would take minutes
        words = shlex.split(re.sub(r"--charset hangul\S*", "--chars 한글", shlex.join(words)))
    status = glyphpress([*words, "--server", address], standalone_mode=False)
    assert (status or 0) == (3 if words[0] == "inspect" else 0), words
    if "-o" in words:
        out = Path(words[words.index("-o") + 1])
        assert list(out.parent.glob(f"{out.stem}*{out.suffix}")), words


@PAGES
def test_a_page_s_blocks_run_or_say_why_not(page, address, needs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    text = page.read_text().replace("localhost:50051", address)
    blocks = BLOCK.findall(text)
    assert 2 * len(blocks) == text.count("```")
    for marker, language, code in blocks:
        if marker.startswith("run by: "):
            assert (ROOT / marker.split()[2].rstrip(",")).is_file(), marker
        elif marker:
            assert re.match(r"not run: \w", marker), marker
        elif language == "python":
            exec(code, {})
        elif language == "json":
            Path("given.json").write_text(code)
            line = "layout examples/flask.png --from given.json -o made.json"
            run_glyphpress(line.split(), address)
        else:
            for program, *words in commands(code):
                assert program in ("glyphpress", "grpcurl"), f"this needs a marker:\n{code}"
                if program == "glyphpress":
                    run_glyphpress(words, address)
                else:
                    needs((tool := TOOLS / "conda/bin/grpcurl").exists(), "run `make tools`")
                    subprocess.run([tool, *words], check=True, stdout=subprocess.DEVNULL)


@PAGES
def test_a_page_names_only_commands_and_options_that_exist(page):
    """Also those in its sentences, and in blocks that are not run."""
    text = page.read_text().replace("\\\n", "")
    for line in re.findall(r"(?m)(?:^|`|\$\(|=\S+ +)glyphpress ([a-z][^`)#\n]*)", text):
        command, words = glyphpress, line.split()
        while isinstance(command, click.Group) and words:
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts}
        assert {word for word in words if re.fullmatch(r"--[\w-]+", word)} <= known, line


def test_the_guide_installs_a_font_on_linux(client, hand, needs, tmp_path):
    needs(shutil.which("fc-cache"), "fontconfig is not installed")
    client.generate_font(hand, "a", family_name="Hand").save(tmp_path / "Hand.ttf")
    blocks = BLOCK.findall((ROOT / "docs/fonts.md").read_text())
    (code,) = (code for *_, code in blocks if "fc-cache" in code)
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    listed = subprocess.check_output(["sh", "-ec", code], cwd=tmp_path, env=home, text=True)
    assert f"{tmp_path}/.local/share/fonts/Hand.ttf" in listed
