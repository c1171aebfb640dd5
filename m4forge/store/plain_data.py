"""Pickles that can hold only data. A workspace may come from anyone."""

import io
import pickle
import sys
from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel

from m4forge.errors import M4ForgeError

_NUMBERS = {
    *(("builtins", "range"), ("decimal", "Decimal"), ("fractions", "Fraction")),
    *(("numpy", name) for name in ("dtype", "ndarray")),
    *(("numpy._core.multiarray", name) for name in ("_reconstruct", "scalar")),
    ("numpy._core.numeric", "_frombuffer"),
}


def dump_data(value: object, named: Mapping[str, object] = {}) -> bytes:
    """The `named` objects are left out, and must be given to `load_data` again."""
    names, file = {id(one): name for name, one in named.items()}, io.BytesIO()

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: object) -> str | None:
            return names.get(id(thing))

    (Pickler if named else pickle.Pickler)(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue()


def load_data(data: bytes, named: Mapping[str, object] = {}, packages: Collection[str] = ()) -> Any:
    """It may name the data classes of m4forge and of these packages, and no function."""
    return _Unpickler(data, named, {"m4forge", *packages}).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, named: Mapping[str, object], packages: set[str]) -> None:
        super().__init__(io.BytesIO(data))
        self._named, self._packages = named, packages

    def persistent_load(self, name: str) -> object:
        return self._named[name]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _NUMBERS:
            return super().find_class(module, name)
        found = getattr(sys.modules.get(module), name, None)
        is_data = isinstance(found, type) and (
            issubclass(found, tuple | BaseModel | Enum) or is_dataclass(found)
        )
        if not (is_data and found.__module__.partition(".")[0] in self._packages):
            raise M4ForgeError(
                f"A part in the workspace's cache names {module}.{name}, which is not plain data. "
                "Keep a draw's `detail` to numbers, texts, tuples and dataclasses, or delete the "
                "cache if it came from elsewhere."
            )
        return found
