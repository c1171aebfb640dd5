"""Training, from what is named on the command line to the adapters."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from m4forge.errors import InputError, M4ForgeError, suggest
from m4forge.exports.naming import folder_name
from m4forge.exports.prompting import prompt_fault
from m4forge.exports.release import Release, find_release
from m4forge.perception.checkpoints import Checkpoint, how_to_install
from m4forge.pipeline.models import client_with
from m4forge.pipeline.runner import usable_cores
from m4forge.rules.pools import grouped
from m4forge.schemas.base import digest
from m4forge.schemas.llm import LOCAL, is_local
from m4forge.schemas.row import Row
from m4forge.store.files import write_file
from m4forge.store.workspace import Workspace
from m4forge.training.examples import with_shuffled_keys, write_examples
from m4forge.training.settings import Fit, Training


class Adapter(NamedTuple):
    folder: Path
    rows: Sequence[Row]
    tasks: tuple[str, ...]
    """Those that it is tested on."""


@dataclass(frozen=True)
class Course:
    """The adapters that one command trains. Those that exist are finished."""

    release: Release
    model: Checkpoint
    training: Training
    tasks: tuple[str, ...]
    per_task: bool
    control: bool
    workspace: Workspace

    @classmethod
    def of(
        cls,
        version: str,
        model: str,
        training: Training,
        tasks: Sequence[str],
        per_task: bool,
        control: bool,
        workspace: Workspace,
    ) -> "Course":
        if not all(map(find_spec, ("trl", "peft", "accelerate", "torch"))):
            raise InputError(f"Training needs TRL and PEFT. {how_to_install('train')}")
        release = Release.at(find_release(version, workspace))
        for task in sorted(set(tasks) - set(release.tasks)):
            raise InputError(f"The release has no task '{task}'. {suggest(task, release.tasks)}")
        chosen = tuple(task for task in release.tasks if not tasks or task in tasks)
        _require_splits(release, chosen, per_task)
        section = {"model": model if is_local(model) else LOCAL + model}
        checkpoint = client_with(section, workspace, "--model").checkpoint
        from m4forge.training.fitting import require_trainable

        require_trainable(checkpoint, training)
        return cls(release, checkpoint, training, chosen, per_task, control, workspace)

    @cached_property
    def rows(self) -> list[Row]:
        rows = (row for task in self.tasks for row in self.release.tasks[task])
        return [row for row in rows if row.item.split == "train" and not prompt_fault(row.item)]

    @cached_property
    def adapters(self) -> list[Adapter]:
        if not self.per_task:
            return [self._adapter("", self.rows, self.tasks)]
        by_task = grouped(self.rows, lambda row: row.item.task)
        return [self._adapter(task, rows, (task,)) for task, rows in by_task.items()]

    @cached_property
    def controls(self) -> list[Adapter]:
        return [
            self._adapter("shuffled", with_shuffled_keys(one.rows, self.training.seed), one.tasks)
            for one in self.adapters
            if self.control
        ]

    @property
    def folder(self) -> Path:
        """For the report, and for the runs that are on no leaderboard."""
        own = digest(self.release.manifest.content, [one.folder.name for one in self.adapters])
        return self.workspace.training / f"{self._stem}{'-per-task' * self.per_task}-{own[:8]}"

    @property
    def _stem(self) -> str:
        return f"{folder_name(self.model.name.rpartition('/')[2])}-{self.training.method}"

    def _adapter(self, suffix: str, rows: Sequence[Row], tasks: tuple[str, ...]) -> Adapter:
        """Named by all that it follows from, so a later release with the same items reuses it."""
        examples = [(row.item.id, row.item.options, row.item.answer) for row in rows]
        settings = self.training.model_dump(), self.training.trl, self.training.lora
        name = "-".join(filter(None, (self._stem, suffix)))
        key = digest(self.model.revision, settings, examples)[:8]
        return Adapter(self.workspace.adapters / f"{name}-{key}", rows, tasks)

    def plan(self) -> dict[str, object]:
        manifest = self.release.manifest
        return {
            "benchmark": f"{manifest.name} {manifest.version}",
            "model": str(self.model),
            "method": self.training.method,
            "detail": "low" if self.training.low_detail else "the model's own",
            "training_items": dict(Counter(row.item.task for row in self.rows)),
            "adapters": [str(one.folder) for one in (*self.adapters, *self.controls)],
            "lora": self.training.lora,
            "trl": self.training.trl,
        }

    def train(self, say: Callable[[str], None]) -> None:
        self.workspace.create()
        threads = os.environ.get("OMP_NUM_THREADS") or usable_cores()
        for adapter in (*self.adapters, *self.controls):
            work = self.workspace.training / "unfinished" / adapter.folder.name
            if not adapter.folder.exists():
                say(f"Training {adapter.folder.name} on {len(adapter.rows):,} items.")
                if not (data := work / "data").exists():
                    write_examples(self.release, adapter.rows, self.training.dialect, data)
                own = {"work": work, "adapter": adapter.folder, "threads": threads}
                _launch(Fit(training=self.training, model=self.model, **own))
            shutil.rmtree(work, ignore_errors=True)


def splits_of(release: Release, tasks: Sequence[str]) -> set[str]:
    return {row.item.split for task in tasks for row in release.tasks[task]}


def _require_splits(release: Release, tasks: Sequence[str], each: bool) -> None:
    for own in [[task] for task in tasks] if each else [tasks]:
        for split in sorted({"train", "test"} - splits_of(release, own), reverse=True):
            raise InputError(
                f"{release.manifest.version} has no {split} items of {', '.join(own)}. Give the "
                "recipe `splits: {train: 0.8, test: 0.2}` or release with --splits"
                + (", or name the other tasks with --task." if each else ".")
            )


def _launch(job: Fit) -> None:
    """In processes of their own, which leave the GPU's memory free for the test."""
    write_file(file := job.work / "job.json", job.model_dump_json().encode())
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--quiet"]
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "ACCELERATE_LOG_LEVEL": "error"}
    command = [*launcher, "--module", "m4forge.training.fitting", str(file)]
    # Their logs are no part of this command's output, which may be JSON.
    subprocess.run(command, env=os.environ | quiet, stdout=2, check=False)
    if not job.adapter.exists():
        raise M4ForgeError(
            "The training stopped, for the reason above. The same command continues it from its "
            "last checkpoint."
        )
