"""Keys for the cache: hashes of all that a piece of work depends on, the code included."""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePath

from pydantic import BaseModel

from m4forge.schemas.sample import Sample

_OURS = Path(__file__).parents[1]
LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "pillow", "opencv-python-headless", "isal"),
    *("simplejpeg", "pycocotools", "pyarrow", "pydantic"),
)
_CODE = (".py", ".yaml", ".jinja", ".css", ".txt")
_ATOMS = str | bytes | int | float | PurePath | None


class Fingerprints:
    """Spells out each sample once, as thousands of draws may name it."""

    def __init__(self, *common: object) -> None:
        self._samples: dict[int, tuple[Sample, str]] = {}
        self._common = _hash(repr((_code_version(), self._plain(common))))

    def of(self, *things: object) -> str:
        return _hash(self._common + repr(self._plain(things)))

    def of_text(self, text: str) -> str:
        return _hash(self._common + text)

    def _plain(self, thing: object) -> object:
        """Equal things give the same `repr`, in any process."""
        if isinstance(thing, _ATOMS):
            return thing
        if isinstance(thing, Sample):
            if id(thing) not in self._samples:
                depths = [file_state(depth.location) for depth in thing.depths if depth]
                self._samples[id(thing)] = thing, _hash(f"{thing.model_dump_json()}{depths}")
            return self._samples[id(thing)][1]
        if isinstance(thing, tuple | list):
            return [self._plain(one) for one in thing]
        if isinstance(thing, set | frozenset):
            return sorted(repr(self._plain(one)) for one in thing)
        if isinstance(thing, Mapping):
            return self._plain(list(thing.items()))
        if isinstance(thing, BaseModel):
            return type(thing).__name__, self._plain(list(thing))
        if is_dataclass(thing) and not isinstance(thing, type):
            return type(thing).__name__, self._plain(
                [getattr(thing, f.name) for f in fields(thing)]
            )
        # Equal things may pickle unequally, which costs only a miss.
        return pickle.dumps(thing)


def file_state(path: str | Path) -> tuple[int, int, int] | None:
    """A tool that keeps a file's size and date still changes its third number."""
    try:
        state = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns


def code_of(*classes: type) -> str:
    """Of classes from outside m4forge: their file, or the whole package that they come from."""
    places = set()
    for module in {base.__module__ for one in classes for base in one.__mro__}:
        package = module.partition(".")[0]
        if module.startswith("m4forge.rules.task_files."):
            places.add(Path(inspect.getfile(sys.modules[module])))
        elif package not in ("m4forge", *LIBRARIES, *sys.stdlib_module_names):
            top = Path(
                getattr(sys.modules[package], "__file__", None)
                or inspect.getfile(sys.modules[module])
            )
            places.add(top.parent if top.name == "__init__.py" else top)
    return _hash("".join(map(code_in, sorted(places))))


@cache
def _code_version() -> str:
    return _hash(repr((code_in(_OURS), sys.version, [version(name) for name in LIBRARIES])))


def code_in(place: Path) -> str:
    files = sorted(one for one in place.rglob("*") if one.suffix in _CODE) or [place]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
