"""A server's settings, each also read from GLYPHPRESS_<NAME> in the environment."""

import os
from pathlib import Path
from typing import Annotated

from platformdirs import user_cache_path, user_data_path
from pydantic import DirectoryPath, Field, FilePath, StringConstraints
from pydantic_settings import BaseSettings, SettingsConfigDict

from glyphpress.specs import repository
from glyphpress.specs.impressions import TEXT_MODEL
from glyphpress.specs.layouts import PHOTO_MODEL


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GLYPHPRESS_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(50051, ge=0, le=65535)
    http_port: int | None = Field(None, ge=0, le=65535)
    metrics_port: int | None = Field(None, ge=0, le=65535)
    health_port: int | None = Field(None, ge=0, le=65535)
    host_names: str = ""
    keys: Path | None = None
    no_keys: bool = False
    token: Annotated[str, StringConstraints(strip_whitespace=True, pattern="^[ -~]*$")] = Field(
        "", repr=False
    )
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    models: DirectoryPath = Field(default_factory=repository.shipped)
    cache: Path = Field(default_factory=lambda: user_cache_path("glyphpress"))
    triton: str | None = None
    glyphs_address: str | None = None
    impression_address: str | None = None
    layout_address: str | None = None
    text_model: str = TEXT_MODEL
    photo_model: str = PHOTO_MODEL
    data: Path = Field(default_factory=lambda: user_data_path("glyphpress"))
    redis: str | None = Field(None, pattern="^(redis|rediss|unix)://", repr=False)
    cache_megabytes: int = Field(256, ge=0)
    half_precision: bool = True
    workers: int = Field(default_factory=_cores, ge=1)
    worker_seconds: float = Field(120, gt=0)
    worker_megabytes: int = Field(4096, ge=512)
    max_calls: int = Field(16, ge=1)
