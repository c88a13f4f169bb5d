"""Finding pretrained models."""

from collections.abc import Sequence
from pathlib import Path

from glyphpress.errors import PreconditionError, UnavailableError
from glyphpress.specs.impressions import TEXT_MODEL
from glyphpress.specs.layouts import PHOTO_MODEL

FILES = ("config.json", "model.safetensors")
_REVISIONS = {  # that the shipped weights were trained with
    PHOTO_MODEL: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    TEXT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


def fetch(name: str, needed_by: str, more: Sequence[str] = ()) -> Path:
    """The model's folder: `name` itself if it is one, or else its copy from Hugging Face."""
    files = [*FILES, *more]
    if Path(name).is_dir():
        if missing := [file for file in files if not Path(name, file).is_file()]:
            raise PreconditionError(f"a pretrained model's folder lacks {', '.join(missing)}")
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=_REVISIONS.get(name), allow_patterns=files))
    except OSError as error:
        raise UnavailableError(f"{needed_by} need {name}, which could not be downloaded") from error
