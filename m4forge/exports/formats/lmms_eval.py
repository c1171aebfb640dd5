"""Parquet shards, a task for each of the release's, and their group, for lmms-eval."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from m4forge.exports.chats import PROMPT_COLUMNS, write_chats
from m4forge.exports.format import FORMATS, Selection
from m4forge.exports.prompted import PromptedFormat, harness_name
from m4forge.exports.shipped import ship

_HIGHER_IS_BETTER = {"accuracy": True, "unreadable": False}

_USAGE = """
With `lmms-eval` installed, and `DIR` as the path of this folder:

```sh
python -m lmms_eval --model MODEL --include_path DIR --tasks {group}
```

That runs every task and reports their mean too. For one, give `--tasks {group}_{task}`.
A reply that picks no single option is wrong, and `unreadable` is the share of those.

lmms-eval 0.7.3 needs `filelock<4`, and finds no data if the folder's path has square brackets.
"""


@FORMATS.register("lmms-eval")
class LmmsEval(PromptedFormat):
    """Parquet and ready tasks for lmms-eval."""

    def write(self, selection: Selection, folder: Path) -> str:
        group, version = harness_name(selection.manifest), selection.manifest.version
        for task, rows in selection.tasks.items():
            shards = write_chats(selection, rows, PROMPT_COLUMNS, folder / "data" / task)
            files = [shard.relative_to(folder).as_posix() for shard in shards]
            _write_config(_task(f"{group}_{task}", rows[0].item.split, files), version, folder)
        _write_config(_group(group, list(selection.tasks)), version, folder)
        ship("lmms_hooks", folder / "hooks.py")
        return _USAGE.format(group=group, task=next(iter(selection.tasks)))


@dataclass(frozen=True)
class _Hook:
    function: str


class _Dumper(yaml.SafeDumper):
    """Its own class, so that other YAML does not learn the tag."""


_Dumper.add_representer(
    _Hook, lambda dumper, hook: dumper.represent_scalar("!function", f"hooks.{hook.function}")
)


def _task(name: str, split: str, shards: list[str]) -> dict[str, Any]:
    return {
        "task": name,
        "dataset_path": "parquet",
        # Each by name: lmms-eval looks for a pattern in the working directory instead.
        "dataset_kwargs": {"data_files": {split: shards}},
        "test_split": split,
        "output_type": "generate_until",
        "doc_to_messages": _Hook("messages"),
        "doc_to_visual": _Hook("visuals"),
        "doc_to_text": _Hook("text"),
        "doc_to_target": "answer",
        "process_results": _Hook("score"),
        # Without `until`, a reply would be cut at its first blank line.
        "generation_kwargs": {
            "max_new_tokens": 1024,
            "temperature": 0,
            "do_sample": False,
            "until": [],
        },
        "metric_list": [
            {"metric": metric, "aggregation": "mean", "higher_is_better": higher}
            for metric, higher in _HIGHER_IS_BETTER.items()
        ],
    }


def _group(name: str, tasks: list[str]) -> dict[str, Any]:
    return {
        "group": name,
        "task": [f"{name}_{task}" for task in tasks],
        "aggregate_metric_list": [
            {"metric": metric, "aggregation": "mean", "weight_by_size": False}
            for metric in _HIGHER_IS_BETTER
        ],
    }


def _write_config(config: dict[str, Any], version: str, folder: Path) -> None:
    text = yaml.dump(config | {"metadata": {"version": version}}, Dumper=_Dumper, sort_keys=False)
    (folder / f"{config.get('group') or config['task']}.yaml").write_bytes(text.encode())
