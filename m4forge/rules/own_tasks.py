"""Finds the task that a recipe names as `FILE.py:Class` or `package.module:Class`."""

import copyreg
import hashlib
import inspect
import sys
import traceback
from functools import cache
from importlib import import_module
from os import fsencode
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic.alias_generators import to_snake

from m4forge.errors import InputError, suggest
from m4forge.rules.task import Generator


def is_own(task: str) -> bool:
    return ":" in task or task.endswith(".py")


def usual_name(task: str) -> str:
    return to_snake(task.rpartition(":")[2])


def own_task(task: str, folder: Path) -> type[Generator]:
    """Runs the user's code. A file's path starts from `folder`."""
    place, _, name = (task, "", "") if task.endswith(".py") else task.rpartition(":")
    module = _module(place, folder)
    tasks = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Generator)
    }
    if name not in tasks:
        written = [key for key, value in tasks.items() if value.__module__ == module.__name__]
        if not written:
            raise InputError(f"{place} defines no subclass of m4forge.Generator.")
        if not name:
            raise InputError(f"Name the class too, as in {place}:{written[0]}.")
        raise InputError(f"{place} has no task '{name}'. {suggest(name, written)}")
    if inspect.isabstract(tasks[name]):
        raise InputError(f"{task} needs a method `make(self, draw, studio)`.")
    return tasks[name]


def _module(place: str, folder: Path) -> ModuleType:
    path = folder / Path(place.replace("\\", "/")).expanduser()
    if place.endswith(".py") and not path.is_file():
        raise InputError(f"There is no file {path}. Its path is relative to the recipe.")
    try:
        return (
            _run_file(path.resolve(), path.read_bytes())
            if place.endswith(".py")
            else import_module(place)
        )
    except Exception as error:
        raise InputError(f"{place} cannot be imported: {_explained(error)}") from error


@cache
def _run_file(path: Path, text: bytes) -> ModuleType:
    """A file that was edited is a new module. Its tasks carry its text when they are pickled."""
    module = ModuleType(f"m4forge_task_{hashlib.sha256(fsencode(path) + text).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(text, path, "exec"), vars(module))

    def reduced(task: Generator) -> tuple[Any, ...]:
        return _blank_task, (path, text, type(task).__name__), task.__getstate__()

    for value in vars(module).values():
        if (
            inspect.isclass(value)
            and issubclass(value, Generator)
            and value.__module__ == module.__name__
        ):
            copyreg.pickle(value, reduced)
    return module


def _blank_task(path: Path, text: bytes, name: str) -> object:
    return object.__new__(getattr(_run_file(path, text), name))


def _explained(error: Exception) -> str:
    lines = [one for one in traceback.extract_tb(error.__traceback__) if one.name == "<module>"]
    where = f" ({Path(lines[0].filename).name}, line {lines[0].lineno})" if lines else ""
    return f"{type(error).__name__}: {error}{where}"
