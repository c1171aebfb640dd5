"""Hashes of all that a part depends on, the code included."""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePath

from pydantic import BaseModel

LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "pillow", "opencv-python-headless", "isal"),
    *("simplejpeg", "pycocotools", "pyarrow", "pydantic"),
)
PACKAGE = Path(__file__).parents[1]
_CODE = (".py", ".yaml", ".jinja", ".css", ".txt")
_ATOMS = str | bytes | int | float | PurePath | None
_IMPORT = re.compile(r"(?m)^ *from m4forge\.([\w.]+) import (.*)")
# Its layouts are found by a registry and its shapes lie in YAML files, so no import names them.
_TAKEN_WHOLE = PACKAGE / "synthetic"


def fingerprint(*things: object, known: Mapping[int, str] = {}) -> str:
    """The same for equal things, in any process. `known` has those of some objects, by `id`."""

    def plain(thing: object) -> object:
        if isinstance(thing, _ATOMS):
            return thing
        if id(thing) in known:
            return known[id(thing)]
        if isinstance(thing, tuple | list):
            return [plain(one) for one in thing]
        if isinstance(thing, set | frozenset):
            return sorted(repr(plain(one)) for one in thing)
        if isinstance(thing, Mapping):
            return plain(list(thing.items()))
        if isinstance(thing, BaseModel):
            return type(thing).__name__, plain(list(thing))
        if is_dataclass(thing) and not isinstance(thing, type):
            return type(thing).__name__, plain([getattr(thing, f.name) for f in fields(thing)])
        # Equal things may pickle unequally, which costs only a miss.
        return pickle.dumps(thing)

    return hashlib.sha256(ascii(plain(things)).encode()).hexdigest()[:32]


def file_state(path: str | Path) -> tuple[int, int, int] | None:
    """A tool that keeps a file's size and date still changes its third number."""
    try:
        state = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns


def code_of(*classes: type) -> str:
    """Of our own classes, their modules and all that those import. Of others, their package."""
    places: set[Path] = set()
    for module in {base.__module__ for one in classes for base in one.__mro__}:
        package = module.partition(".")[0]
        if package == "m4forge":
            places |= _imported_by(Path(str(sys.modules[module].__file__)))
        elif package not in (*LIBRARIES, *sys.stdlib_module_names):
            top = Path(sys.modules[package].__file__ or str(sys.modules[module].__file__))
            places.add(top.parent if top.name == "__init__.py" else top)
    hashes = (_own_code(one) if PACKAGE in one.parents else code_in(one) for one in sorted(places))
    return fingerprint(_libraries(), *hashes)


def code_in(place: Path) -> str:
    files = sorted(one for one in place.rglob("*") if one.suffix in _CODE) or [place]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


_own_code = cache(code_in)


@cache
def _libraries() -> list[str]:
    return [sys.version, *map(version, LIBRARIES)]


@cache
def _imported_by(root: Path) -> frozenset[Path]:
    found, waiting = {root}, [root]
    while waiting:
        new = _imports(waiting.pop()) - found
        found |= new
        waiting += new
    return frozenset(_TAKEN_WHOLE if _TAKEN_WHOLE in one.parents else one for one in found)


@cache
def _imports(file: Path) -> set[Path]:
    def files(module: str, names: str) -> Iterator[Path]:
        place = PACKAGE.joinpath(*module.split("."))
        if not place.is_dir():
            yield place.with_suffix(".py")
        else:
            inner = (place / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names)))
            yield from filter(Path.exists, inner)

    return {one for found in _IMPORT.findall(file.read_text("utf-8")) for one in files(*found)}
