"""Where runs are kept, and reading them from wherever they are."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from m4forge.errors import InputError
from m4forge.evaluation.m4bench_outputs import read_outputs
from m4forge.evaluation.run import Run
from m4forge.exports.naming import folder_name
from m4forge.exports.release import is_version
from m4forge.rules.pools import grouped
from m4forge.schemas.base import Problem, digest
from m4forge.sources.io.image_files import files_under
from m4forge.sources.io.text import load_json, open_bytes
from m4forge.store.files import write_file
from m4forge.store.workspace import Workspace


def keep(run: Run, folder: Path) -> Path:
    """Adds it to what the model has answered the same way. A run on other content is set aside."""
    path = folder / f"{folder_name(run.title)}-{digest(run.title)[:6]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if path.exists() and (earlier := _read(path)):
            if earlier.benchmark.content == run.benchmark.content:
                run = earlier.joined(run)
            else:
                aside = folder.with_name(f"{folder.name}-{earlier.benchmark.content[:8]}")
                keep(earlier, aside)
        write_file(path, run.model_dump_json(indent=1).encode())
    return path


def read_runs(targets: Sequence[str], workspace: Workspace) -> list[Run]:
    """From files, folders and versions. Files of one model, asked one way, become one run."""
    runs = [run for target in targets for run in _runs_at(target, workspace)]
    return [reduce(_joined_if_one, own) for own in _alike(runs)]


def merged(runs: Iterable[Run]) -> list[Run]:
    """Where one model has two replies to an item, the later run's counts."""
    return [reduce(Run.joined, own) for own in _alike(runs)]


def _alike(runs: Iterable[Run]) -> Iterable[Sequence[Run]]:
    alike = grouped(runs, lambda run: (str(run.benchmark), run.benchmark.content, run.title))
    return alike.values()


def _joined_if_one(earlier: Run, later: Run) -> Run:
    replies = {(one.item, one.turn): one.reply for one in earlier.answers if one.reply is not None}
    for one in later.answers:
        if one.reply not in (None, replies.get((one.item, one.turn), one.reply)):
            raise InputError(
                f"Two files hold different replies of {later.title} to {one.task}/{one.id}. "
                "Name only one of them, or give one another model's name."
            )
    return earlier.joined(later)


def _runs_at(target: str, workspace: Workspace) -> Iterator[Run]:
    path = Path(target).expanduser()
    if not path.exists():
        if not is_version(target):
            raise InputError(f"There is no file or folder {target}.")
        if not (path := workspace.evaluations / target).is_dir():
            raise InputError(f"No model has run on {target} here. Run `m4forge eval {target}`.")
    files = [path / name for name in files_under(path, {".json"})] if path.is_dir() else [path]
    if not (runs := list(filter(None, map(_read, sorted(files))))):
        raise InputError(f"{path} holds no run of `m4forge eval`, and none of M4Bench's outputs.")
    yield from runs


def _read(path: Path) -> Run | None:
    """None for JSON of another kind."""
    with open_bytes(path) as file:
        content = load_json(file, str(path))
    if not isinstance(content, dict):
        return None
    if isinstance(content.get("results"), list):
        return read_outputs(content, path)
    try:
        return Run.model_validate(content) if "answers" in content else None
    except ValidationError as error:
        where, what = Problem.of(error)
        raise InputError(f"{path} is damaged, or from a newer m4forge: {where}: {what}.") from None
