"""The public API. Everything that is not named here is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from m4forge.audit.dataset import AuditDataset
    from m4forge.audit.probe import Attempt, Probe
    from m4forge.errors import InputError, M4ForgeError
    from m4forge.exports.format import Format, Selection
    from m4forge.flows.launch import build
    from m4forge.pipeline.task_check import check_task
    from m4forge.rules.pools import make_pools
    from m4forge.rules.rng import KeyedRng
    from m4forge.rules.studio import Studio
    from m4forge.rules.task import Draw, Generator, Plan, Skip
    from m4forge.schemas.drops import Drop
    from m4forge.schemas.record import Item, Record
    from m4forge.schemas.report import BuildReport
    from m4forge.schemas.sample import Annotation, Sample
    from m4forge.schemas.settings import RecipePath
    from m4forge.sources.base import Reading, Source

__all__ = [
    "Annotation",
    "Attempt",
    "AuditDataset",
    "BuildReport",
    "Draw",
    "Drop",
    "Format",
    "Generator",
    "InputError",
    "Item",
    "KeyedRng",
    "M4ForgeError",
    "Plan",
    "Probe",
    "Reading",
    "RecipePath",
    "Record",
    "Sample",
    "Selection",
    "Skip",
    "Source",
    "Studio",
    "build",
    "check_task",
    "make_pools",
]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Annotation": "schemas.sample",
    "Attempt": "audit.probe",
    "AuditDataset": "audit.dataset",
    "BuildReport": "schemas.report",
    "Draw": "rules.task",
    "Drop": "schemas.drops",
    "Format": "exports.format",
    "Generator": "rules.task",
    "InputError": "errors",
    "Item": "schemas.record",
    "KeyedRng": "rules.rng",
    "M4ForgeError": "errors",
    "Plan": "rules.task",
    "Probe": "audit.probe",
    "Reading": "sources.base",
    "RecipePath": "schemas.settings",
    "Record": "schemas.record",
    "Sample": "schemas.sample",
    "Selection": "exports.format",
    "Skip": "rules.task",
    "Source": "sources.base",
    "Studio": "rules.studio",
    "build": "flows.launch",
    "check_task": "pipeline.task_check",
    "make_pools": "rules.pools",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'm4forge' has no attribute '{name}'")
    return getattr(import_module(f"m4forge.{_HOMES[name]}"), name)
