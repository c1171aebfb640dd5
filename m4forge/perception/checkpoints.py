"""Finds the weights that a recipe names, on the Hub or in a folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Self

from m4forge.errors import InputError
from m4forge.schemas.base import digest
from m4forge.store.files import sha256_of

INSTALL = (
    'Install the `vision` extra, in a clone: `pip install ".[vision]"`, '
    '`uv tool install ".[vision]"` or `uv sync --extra vision`.'
)
_LIBRARIES = ("torch", "transformers", "usearch")
# No pickles and no code, which would run when they are loaded.
_FILES = ("*.json", "*.safetensors")
_COMMIT = re.compile(r"[0-9a-f]{40}")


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
                raise InputError(f"{folder} holds no model in safetensors. Check `vision`.")
            return cls(folder.name, digest([(f.name, sha256_of(f)) for f in files]), folder)
        name, _, revision = written.partition("@")
        if not _COMMIT.fullmatch(revision):
            from huggingface_hub import hf_hub_download

            with _downloading(written):
                config = hf_hub_download(name, "config.json", revision=revision or None)
            revision = Path(config).parent.name
        return cls(name, revision)

    def folder(self) -> Path:
        from huggingface_hub import snapshot_download

        if self.local:
            return self.local
        with _downloading(self.name):
            return Path(
                snapshot_download(self.name, revision=self.revision, allow_patterns=list(_FILES))
            )


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {name} cannot be downloaded ({str(error).splitlines()[0]}). Check its "
            "name and the network, or name a folder that holds it under `vision`."
        ) from error
