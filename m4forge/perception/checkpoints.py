"""Finds the weights that a name stands for, on the Hub or in a folder."""

import json
import re
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Self

from m4forge.errors import InputError
from m4forge.schemas.base import digest
from m4forge.store.files import sha256_of

_LIBRARIES = ("torch", "transformers", "usearch")
# No pickles and no code, which would run when they are loaded.
_FILES = ("*.json", "*.safetensors", "*.jinja", "*.model")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_ADAPTER = "adapter_config.json"


def how_to_install(extra: str) -> str:
    return (
        f'Install the `{extra}` extra, in a clone: `pip install ".[{extra}]"`, '
        f'`uv tool install ".[{extra}]"` or `uv sync --extra {extra}`.'
    )


def has_vision() -> bool:
    return all(map(find_spec, _LIBRARIES))


class Checkpoint(NamedTuple):
    name: str
    revision: str
    """A commit on the Hub, or a hash of a folder's files."""
    local: Path | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:12]}"

    @classmethod
    def named(cls, written: str) -> Self:
        """From an absolute path, or ORG/NAME with an optional @REVISION. It loads no model."""
        if (folder := Path(written)).is_absolute():
            files = sorted(file for pattern in _FILES for file in folder.glob(pattern))
            if not any(file.suffix == ".safetensors" for file in files):
                raise InputError(
                    f"{folder} holds no model in safetensors. Name a model's folder, or ORG/NAME "
                    "on the Hub."
                )
            return cls(folder.name, digest([(f.name, sha256_of(f)) for f in files]), folder)
        name, _, revision = written.partition("@")
        if not _COMMIT.fullmatch(revision):
            revision = _download(name, revision or None, "config.json", _ADAPTER).name
        return cls(name, revision)

    def folder(self) -> Path:
        return self.local or _download(self.name, self.revision, *_FILES)

    def base(self) -> "Checkpoint | None":
        """The model that this adapts, if it is a PEFT adapter."""
        file = (
            self.local or _download(self.name, self.revision, "config.json", _ADAPTER)
        ) / _ADAPTER
        if not file.exists():
            return None
        try:
            config = json.loads(file.read_bytes())
            name, revision = config["base_model_name_or_path"], config.get("revision")
            is_folder = Path(name).is_absolute()
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{file} does not say which model it adapts.") from error
        base = Checkpoint.named(name if is_folder or not revision else f"{name}@{revision}")
        if is_folder and revision not in (None, base.revision):
            raise InputError(f"{name} has changed since {self.name} was trained on it.")
        return base


def _download(name: str, revision: str | None, *patterns: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with nullcontext() if "*.safetensors" in patterns else disable_progress_bars():
            return Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {name} cannot be downloaded ({str(error).splitlines()[0]}). Check its "
            "name and the network, or name a folder that holds it."
        ) from error
