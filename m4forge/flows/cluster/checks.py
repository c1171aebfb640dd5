"""Asks every machine of a cluster what it has, before any work is handed out."""

import asyncio
import copyreg
import importlib.metadata
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from socket import gethostname
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from distributed import Client

from m4forge.audit.probe import PROBES
from m4forge.errors import InputError, M4ForgeError
from m4forge.flows.cluster.software import require_software, software
from m4forge.flows.launch import is_up
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.store.remote import Remote
from m4forge.store.workspace import Workspace

_INSTALL = "Install m4forge with its extra `cluster` there, and restart it."
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Findings:
    software: Mapping[str, str]
    unseen: str | None
    """Says which worker lacks which of the driver's folders, if any does."""
    reach_prefect: bool
    shared: tuple[Path, ...]
    """What every worker must have at the same path, unless some was unseen."""


class _Answer(NamedTuple):
    unseen: list[Path]
    reaches_prefect: bool


@dataclass(frozen=True)
class _Questions:
    software: Mapping[str, str]
    outlines: Mapping[Path, object]
    marker: Path
    probe: tuple[Remote, str] | None
    api_url: str
    driver: str

    def answered(self) -> _Answer:
        require_software(self.software)
        if self.probe:
            remote, file = self.probe
            if not remote.has(file):
                raise InputError(
                    f"It finds another place at {remote.url} than this machine does. Give it the "
                    "same mount, or the same endpoint in its environment."
                )
            with remote.probe():
                pass
        is_shared = self.marker.exists() and os.access(self.marker.parent, os.W_OK)
        unseen = [] if is_shared else [self.marker.parent]
        unseen += [path for path, outline in self.outlines.items() if _outline(path) != outline]
        # Another machine's loopback leads to whatever happens to listen there.
        is_astray = urlsplit(self.api_url).hostname in _LOOPBACK and self.driver != gethostname()
        return _Answer(unseen, bool(self.api_url) and not is_astray and is_up(self.api_url))


def check_cluster(
    client: Client, recipe: CheckedRecipe, workspace: Workspace, api_url: str
) -> Findings:
    _require_installed(client)
    ours, remote = software(_packages_of(recipe)), workspace.images.remote
    with ExitStack() as stack:
        marker = stack.enter_context(NamedTemporaryFile(prefix=".cluster-", dir=workspace.root))
        probe = (remote, stack.enter_context(remote.probe())) if remote else None
        named = [path for source in recipe.sources.values() for path in _paths_in(dict(source))]
        questions = _Questions(
            ours,
            {path: _outline(path) for path in named},
            Path(marker.name),
            probe,
            api_url,
            gethostname(),
        )
        answers: dict[str, _Answer] = _from_workers(client, _answer, questions)
    lacks = ((worker, path) for worker, answer in answers.items() for path in answer.unseen)
    unseen = next((f"Worker {worker} does not share {path}" for worker, path in lacks), None)
    if unseen and not remote:
        raise InputError(
            f"{unseen} with this machine. Mount the workspace and the sources at the same paths "
            "on all workers, or give --images URL, through which they are then sent what they need."
        )
    reach_prefect = all(one.reaches_prefect for one in answers.values())
    return Findings(ours, unseen, reach_prefect, () if unseen else (workspace.root, *named))


async def _answer(questions: _Questions) -> _Answer:
    """In a thread, as a worker that falls silent is taken for dead."""
    return await asyncio.to_thread(questions.answered)


def _require_installed(client: Client) -> None:
    """With a function of Python's own, which any machine can load. The scheduler loads jobs too."""
    for package in ("m4forge", "prefect-dask"):
        try:
            client.run_on_scheduler(importlib.metadata.version, package)
        except ImportError as error:
            raise InputError(f"The Dask scheduler lacks {package}. {_INSTALL}") from error
        _from_workers(client, importlib.metadata.version, package)


def _from_workers(client: Client, ask: Callable[[Any], Any], argument: object) -> dict[str, Any]:
    answers: dict[str, Any] = client.run(ask, argument, on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, M4ForgeError):
            raise InputError(f"Worker {worker} cannot take part. {answer}")
        if isinstance(answer, ImportError | AttributeError):
            raise InputError(f"Worker {worker} lacks this m4forge ({answer}). {_INSTALL}")
        if isinstance(answer, Exception):
            raise M4ForgeError(f"Worker {worker} does not answer ({answer!r}). Restart it.")
    return answers


def _packages_of(recipe: CheckedRecipe) -> tuple[str, ...]:
    used = [*map(type, (*recipe.tasks, *recipe.sources.values())), *PROBES.all().values()]
    # A task from a file carries its text.
    names = {
        kind.__module__.partition(".")[0] for kind in used if kind not in copyreg.dispatch_table
    }
    return tuple(sorted(names | {"m4forge"}))


def _paths_in(setting: object) -> Iterator[Path]:
    if isinstance(setting, Path | str):
        path = Path(setting)
        if path.is_absolute() and path.name and os.path.exists(path):  # noqa: PTH110
            yield path
    elif isinstance(setting, Mapping):
        yield from _paths_in(list(setting.values()))
    elif hasattr(setting, "__iter__"):
        for part in setting:
            yield from _paths_in(part)


def _outline(path: Path) -> object:
    """Enough to tell it from an empty mount point, or from an old copy."""
    try:
        return sum(1 for _ in path.iterdir()) if path.is_dir() else path.stat().st_size
    except OSError:
        return None
