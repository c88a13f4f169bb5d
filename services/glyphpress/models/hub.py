"""Finding pretrained models."""

from collections.abc import Sequence
from pathlib import Path

from glyphpress.errors import PreconditionError, UnavailableError

FILES = ("config.json", "model.safetensors")


def fetch(name: str, needed_by: str, more: Sequence[str] = ()) -> Path:
    """The model's folder: `name` itself if it is one, or else its copy from Hugging Face."""
    files = [*FILES, *more]
    if Path(name).is_dir():
        if missing := [file for file in files if not Path(name, file).is_file()]:
            raise PreconditionError(f"a pretrained model's folder lacks {', '.join(missing)}")
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except OSError as error:
        raise UnavailableError(f"{needed_by} need {name}, which could not be downloaded") from error
