"""A dict whose values lie in a temporary file, for more of them than memory should hold."""

import pickle
import weakref
from collections.abc import Iterator, MutableMapping
from os import SEEK_END
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Spool(MutableMapping[Key, Value]):
    def __init__(self, folder: Path | None = None) -> None:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets: dict[Key, int] = {}

    def __setitem__(self, key: Key, value: Value) -> None:
        self._offsets[key] = self._file.seek(0, SEEK_END)
        self._file.write(pickle.dumps(value))

    def __getitem__(self, key: Key) -> Value:
        self._file.seek(self._offsets[key])
        value: Value = pickle.load(self._file)
        return value

    def __delitem__(self, key: Key) -> None:
        del self._offsets[key]

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[Key]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)
