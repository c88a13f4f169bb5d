"""From weights to a Triton model repository of TorchScript."""

import hashlib
import os
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from torch import nn

from glyphpress.errors import PreconditionError
from glyphpress.models import (
    backbone,
    cpgan,
    ftransgan,
    hub,
    layout_encoder,
    mxfont,
    ralf,
    saliency,
    spoterror,
    text,
    weights,
)
from glyphpress.models.decoder import DecoderConfig
from glyphpress.models.fitting import Fitter
from glyphpress.specs import impressions, layouts, repository
from glyphpress.specs.glyphs import FITTER, FTRANSGAN, MXFONT
from glyphpress.specs.tensors import ModelSpec


def _save(script: Any, path: Path) -> None:
    torch.jit.save(script, unfinished := path.with_suffix(f".{os.getpid()}"))
    unfinished.replace(path)


def _write(spec: ModelSpec, module: nn.Module, target: Path, **widths: int) -> None:
    path = repository.script_path(target, spec.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = repository.weights_hash(target, [spec.name]) if spec.name in repository.TRAINED else ""
    (target / spec.name / "config.pbtxt").write_text(repository.config_text(spec, widths, mark))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        _save(torch.jit.script(module.eval().requires_grad_(False)), path)


def for_triton(spec: ModelSpec, target: Path, on_cpu: torch.dtype) -> None:
    """Triton casts no weights, so an export gets two copies and picks by where its input is."""
    if not spec.half:
        return
    path = repository.script_path(target, spec.name)
    both: Any = nn.Module()
    names = ", ".join(tensor.name for tensor in spec.inputs)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        both.on_gpu, both.on_cpu = (torch.jit.load(path) for _ in range(2))  # type: ignore[no-untyped-call]
        pairs = zip(both.on_gpu.parameters(), both.on_cpu.parameters(), strict=True)
        tables = [pair for pair in pairs if pair[0].dtype == torch.float16]  # half for their size
        both.on_gpu.half()
        both.on_cpu.to(on_cpu)
        for kept, twin in tables:
            twin.data = kept.data
        script = torch.jit.script(both.eval())
        script.define(
            f"def forward(self, {names}):\n"
            f"    if {spec.inputs[0].name}.is_cuda:\n"
            f"        return self.on_gpu({names})\n"
            f"    return self.on_cpu({names})\n"
        )
        _save(script, path)


def _carry(source: Path, target: Path, place: Path) -> Path:
    """Put a stored file in the target, unless that is the source; gives the file."""
    file = repository.stored(source)[place]
    if source.resolve() != target.resolve():
        (target / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target / place)
    return file


def _loaded(source: Path, target: Path, name: str, config: Any, network: Any) -> Any:
    file = _carry(source, target, repository.weights_path(Path(), name))
    weights.load(net := network(weights.config(config, file)), file)
    return net.to(memory_format=torch.channels_last)


def export_glyphs(source: Path, target: Path) -> None:
    """Make `target`, which may be `source`, a repository that serves both glyph models."""
    for model, parts, config, network in (
        (MXFONT, mxfont, DecoderConfig, mxfont.MXFont),
        (FTRANSGAN, ftransgan, ftransgan.Config, ftransgan.FTransGAN),
    ):
        net = _loaded(source, target, model.name, config, network)
        _write(model.encoder, parts.Encoder(net), target)
        _write(model.drawer, parts.Drawer(net), target, fitted=1)
        if model == MXFONT:
            _write(FITTER, Fitter(net), target)
    _carry(source, target, repository.CHOICES)


def export_impression(source: Path, target: Path) -> None:
    name = impressions.GENERATOR.name
    config = weights.config(cpgan.Config, repository.weights_file(source, name))
    if config.glyphs_hash != repository.weights_hash(source):
        raise PreconditionError(impressions.MISMATCH)
    net = _loaded(source, target, name, cpgan.Config, cpgan.CPGAN)
    _write(impressions.GENERATOR, cpgan.Generator(net), target, tags=len(config.tags))
    _write(impressions.CLASSIFIER, cpgan.Classifier(net), target)


def export_text(model: str, target: Path) -> None:
    folder, spec = text.fetch(model), impressions.TEXT_ENCODER
    _write(spec, text.TextEncoder(folder), target)
    shutil.copyfile(folder / impressions.TOKENIZER, target / spec.name / impressions.TOKENIZER)


def fetch_backbone(model: str) -> Path:
    return hub.fetch(model, "photos")


def export_saliency(source: Path, model: str, target: Path) -> None:
    spec = layouts.PHOTO_ENCODER
    net = _loaded(source, target, spec.name, saliency.Config, saliency.Saliency)
    _write(spec, saliency.PhotoEncoder(backbone.Dino(fetch_backbone(model)), net), target)


def export_ralf(source: Path, target: Path) -> None:
    net = _loaded(source, target, layouts.RALF.name, ralf.Config, ralf.RALF)
    _write(layouts.RALF, ralf.Sampler(net), target)
    _write(layouts.LAYOUT_ENCODER, layout_encoder.Served(net.layout_encoder), target)
    _carry(source, target, repository.LIBRARY)


def export_spoterror(source: Path, target: Path) -> None:
    net = _loaded(source, target, layouts.DECODER.name, spoterror.Config, spoterror.SpotError)
    _write(layouts.DECODER, spoterror.Filler(net), target)
    _write(layouts.LOCATOR, spoterror.Spotter(net), target)


def export_dreamsim(cache: Path, target: Path) -> None:
    _write(layouts.DREAMSIM, backbone.DreamSim(cache / "dreamsim"), target)


def cached(export: Callable[[Path], None], key: str, cache: Path) -> Path:
    """An export in the cache, made anew when the key or the networks' code changes."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    target = cache / hashlib.sha256(code + f"{torch.__version__} {key}".encode()).hexdigest()[:24]
    if not (done := target / "done").exists():
        with FileLock(target.with_suffix(".lock")):  # another process may be at it
            if not done.exists():
                export(target)
                done.touch()
    return target
