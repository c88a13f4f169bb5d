import re

from support import HAND, ROOT


def test_the_python_example_runs(address, tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    exec(code.replace("localhost:50051", address).replace("examples/hand", str(HAND)), {})
    assert (tmp_path / "MyHand.otf").read_bytes().startswith(b"OTTO")
