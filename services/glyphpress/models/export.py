"""From weights to a Triton model repository of TorchScript."""

import hashlib
import os
import shutil
import warnings
from pathlib import Path

import torch

from glyphpress.models import weights
from glyphpress.models.mxfont import Config, Drawer, Encoder, MXFont
from glyphpress.specs import repository
from glyphpress.specs.glyphs import MXFONT, MXFONT_ENCODER


def export(source: Path, target: Path) -> None:
    """Make `target`, which may be `source`, a repository that serves the weights in `source`."""
    repository.weights_hash(source, MXFONT.weights)
    file = repository.weights_path(source, MXFONT.weights)
    net = MXFont(Config(**weights.config(file)))
    net.load_state_dict(weights.tensors(file))
    net.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for spec, module in ((MXFONT_ENCODER, Encoder(net)), (MXFONT, Drawer(net))):
        path = repository.script_path(target, spec.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        (target / spec.name / "config.pbtxt").write_text(repository.config_text(spec))
        unfinished = path.with_suffix(f".{os.getpid()}")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            torch.jit.save(torch.jit.script(module), unfinished)
        unfinished.replace(path)
    if source.resolve() != target.resolve():
        shutil.copyfile(file, repository.weights_path(target, MXFONT.weights))


def exported(source: Path, cache: Path) -> Path:
    """An export of `source` in the cache, made anew when the weights or the networks change."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    build = hashlib.sha256(code + torch.__version__.encode()).hexdigest()[:8]
    target = cache / f"{repository.weights_hash(source, MXFONT.weights)}-{build}"
    if not repository.weights_path(target, MXFONT.weights).exists():  # which is written last
        export(source, target)
    return target
