"""M4Bench's `outputs/<model>/<task>.json`, read and written."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from m4forge.errors import InputError
from m4forge.evaluation.run import Answer, Benchmark, Run
from m4forge.evaluation.scores import Marked
from m4forge.rules.pools import grouped
from m4forge.schemas.record import LETTERS
from m4forge.sources.tables.options import lettered_in
from m4forge.store.files import write_file

_UNREAD = "Z"
_RECORDED = "model_extracted_answer"


def read_outputs(content: Mapping[str, Any], path: Path) -> Run:
    task, uses, answers = str(content.get("task_name") or path.stem), Counter[str](), []
    for number, result in enumerate(content["results"], 1):
        try:
            uses[id := str(result.get("id", number))] += 1
            answers.append(_answer(task, id if uses[id] == 1 else f"{id}#{uses[id]}", result))
        except KeyError as error:
            raise InputError(f"{path}, result {number}: it has no {error}.") from None
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"{path}, result {number}: its `prompt` must list options as `A. text`, and its "
                "`answer` be one of their letters."
            ) from None
    model = str(content.get("model_name") or path.resolve().parent.name)
    return Run(model=model, benchmark=Benchmark(name="M4Bench"), answers=tuple(answers))


def _answer(task: str, id: str, result: Mapping[str, Any]) -> Answer:
    prompt, reply = result["prompt"], result["model_full_prediction"]
    listed, images = lettered_in(prompt), tuple(result.get("images") or ())
    recorded = result.get(_RECORDED) or _UNREAD
    return Answer(
        task=task,
        id=id,
        prompt=prompt,
        images=images,
        options=result.get("options") or (listed.options if listed else ()),
        key=result["answer"].strip().upper(),
        reply_format=result.get("reply_format"),
        group=result.get("group_id") or next(iter(images), id),
        reply=reply,
        failure=None if reply is not None else "no reply was recorded",
        recorded=recorded.strip().upper() if _RECORDED in result else None,
    )


def write_outputs(one: Marked, folder: Path) -> list[Path]:
    """Without the items that are missing. Three more keys let `read_outputs` score them alike."""
    run, paths = one.run, []
    if run.protocol.circular or run.protocol.ask != "choice":
        raise InputError(f"M4Bench's layout has one choice an item, so it cannot hold {run.title}.")
    answered = (mark for mark in one.marks if mark.outcome != "missing")
    for task, marks in grouped(answered, lambda mark: mark.answer.task).items():
        results = [
            {
                "id": answer.id,
                "prompt": answer.prompt,
                "images": answer.images,
                "answer": answer.key,
                "model_full_prediction": answer.reply,
                _RECORDED: letter or _unread(answer),
                "options": answer.options,
                "reply_format": answer.reply_format,
                "group_id": answer.group,
            }
            for answer, _, _, letter, _ in marks
        ]
        content = {"model_name": run.title, "task_name": task, "score": one.by_task[task].accuracy}
        paths.append(folder / _file_name(run.title) / f"{_file_name(task)}.json")
        write_file(paths[-1], json.dumps(content | {"results": results}, indent=2).encode())
    return paths


def _unread(answer: Answer) -> str:
    return _UNREAD if len(answer.options) < len(LETTERS) else "?"


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.=-]+", "_", name).strip("._")[:120] or "unnamed"
