"""Samples, image files and a task for Inspect AI."""

import json
from pathlib import Path
from typing import Any

from m4forge.exports.format import FORMATS, Selection
from m4forge.exports.json_files import write_json_lines
from m4forge.exports.prompted import PromptedFormat, harness_name
from m4forge.exports.prompting import prompt_for
from m4forge.exports.shipped import ship
from m4forge.schemas.row import Row

_USAGE = """
With `inspect-ai` installed, and `DIR` as the path of this folder:

```sh
inspect eval DIR/task.py --model PROVIDER/MODEL
inspect eval DIR/task.py --model PROVIDER/MODEL -T only={task}
```

It reports the accuracy on all items, on each task, and the mean of the tasks. A reply that picks
no single option is wrong. Keep the task's solver: `multiple_choice()` moves the images away from
the text that introduces them.
"""


@FORMATS.register("inspect")
class Inspect(PromptedFormat):
    """Samples and a ready task for Inspect AI."""

    def write(self, selection: Selection, folder: Path) -> str:
        samples = (_sample(selection, row, folder) for row in selection.rows)
        write_json_lines(folder / "samples.jsonl", samples, ascii_only=True)
        manifest, tasks = selection.manifest, list(selection.tasks)
        about = {"name": harness_name(manifest), "version": manifest.version, "tasks": tasks}
        (folder / "benchmark.json").write_bytes(json.dumps(about, indent=2).encode())
        ship("inspect_task", folder / "task.py")
        return _USAGE.format(task=tasks[0])


def _sample(selection: Selection, row: Row, folder: Path) -> dict[str, Any]:
    item, paths = row.item, selection.save_images(row, folder)
    prompt = prompt_for(item, selection.dialect)
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image", "image": paths[part]}
        for part in prompt.parts
    ]
    return {
        "id": item.id,
        "input": [{"role": "user", "content": content}],
        "choices": prompt.options,
        "target": item.letter,
        "metadata": {
            "task": item.task,
            "reply_format": prompt.reply_format,
            "answerable": item.answerable,
            "counterpart_id": item.counterpart_id,
            "group_id": item.group_id,
        },
    }
