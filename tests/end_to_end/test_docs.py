import re
import shlex
import subprocess

import pytest
from support import GLYPHPRESS, ROOT


def test_the_python_example_runs(address, tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    exec(code.replace("localhost:50051", address).replace("examples/", f"{ROOT}/examples/"), {})
    assert (tmp_path / "MyHand.otf").read_bytes().startswith(b"OTTO")


@pytest.mark.parametrize("page", ["posters.md", "checking.md"])
def test_a_page_s_commands_run(address, tmp_path, page):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    text = (ROOT / "docs" / page).read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace("\\\n", "").splitlines()
    for number, layout in enumerate(re.findall(r"```json\n(.*?)```", text, re.S)):
        (tmp_path / f"{number}.json").write_text(layout)
        lines.append(f"glyphpress layout examples/flask.png --from {number}.json -o out.json")
    for _, *words in (shlex.split(line, comments=True) for line in lines):
        done = subprocess.run([*GLYPHPRESS, *words, "--server", address], cwd=tmp_path)
        assert done.returncode == (3 if words[0] == "inspect" else 0), words
