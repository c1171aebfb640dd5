"""The public API. Everything that is not named here is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from m4forge.errors import InputError, M4ForgeError
    from m4forge.flows.launch import build
    from m4forge.schemas.record import Item, Record
    from m4forge.schemas.report import BuildReport
    from m4forge.schemas.sample import Sample

__all__ = ["BuildReport", "InputError", "Item", "M4ForgeError", "Record", "Sample", "build"]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "BuildReport": "schemas.report",
    "InputError": "errors",
    "Item": "schemas.record",
    "M4ForgeError": "errors",
    "Record": "schemas.record",
    "Sample": "schemas.sample",
    "build": "flows.launch",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'm4forge' has no attribute '{name}'")
    return getattr(import_module(f"m4forge.{_HOMES[name]}"), name)
