"""Small releases to export, and what is known of them."""

import io
import json
from dataclasses import replace

import numpy as np
from PIL import Image

from m4forge.exports.release import Release
from m4forge.store.workspace import Workspace
from tests.building import build, save

COLOURS = [(20 * place + 10, 245 - 20 * place, 97 * place % 256) for place in range(11)]
AWKWARD_OPTIONS = (
    "None",
    "01",
    'a "quoted" word, and it\'s \\n',
    "a\ttab",
    "two\nlines",
    "żółć 颜色",
    "=1+1",
)
AWKWARD_ANSWER = "None"
# Rows that began with the same colour would share a split.
_ELEVENS = {"Which of these is black?": COLOURS, "Which of these is white?": COLOURS[::-1]}


def eleven_colours(folder) -> Release:
    """The task `colours`: pairs in the train and test splits, and in each an item of 11 images.

    Those show `colours_shown(row)` and offer AWKWARD_OPTIONS. A pair offers four of the options.
    """
    folder.mkdir(parents=True, exist_ok=True)

    def solids(colours):
        names = ["{}-{}-{}.png".format(*colour) for colour in colours]
        for name, colour in zip(names, colours, strict=True):
            save(np.full((32, 48, 3), colour, np.uint8), folder / name)
        return names

    elevens = [
        {
            "question": question,
            "images": solids(colours),
            "options": AWKWARD_OPTIONS,
            "answer": AWKWARD_ANSWER,
            "category": "eleven",
        }
        for question, colours in _ELEVENS.items()
    ]
    pairs = [
        {
            "question": f"Which name suits pair {row}?",
            "images": solids(COLOURS[row + 1 : row + 3]),
            "options": (options := (AWKWARD_OPTIONS * 2)[row : row + 4]),
            "answer": options[row % 4],
            "category": "pair",
        }
        for row in range(8)
    ]
    rows = elevens + pairs
    (folder / "quiz.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    task = {"task": "question_answering", "name": "colours", "source": "s", "count": len(rows)}
    return draft_of(
        build(
            folder,
            {"s": {"kind": "table", "path": "quiz.jsonl"}},
            [task | {"image_format": "png"}],
            name="palette",
            splits={"train": 0.5, "test": 0.5},
            audit={"repair": False},
        )
    )


def shared_colours(tmp_path_factory) -> Release:
    """`eleven_colours`, built once a session. Tests must not change it."""
    folder = tmp_path_factory.getbasetemp() / "shared-colours"
    draft = Workspace.at(folder / "workspace").release("draft")
    return Release.at(draft) if draft.exists() else eleven_colours(folder)


def draft_of(built) -> Release:
    return Release.at(built.workspace.release("draft"))


def with_items(release, *changes) -> Release:
    """Its first rows, each with some fields changed. They keep the ids that find their images."""
    rows = []
    for row, fields in zip(release.rows, changes, strict=False):
        item = row.item.changed(**fields)
        vars(item)["id"] = row.item.id
        rows.append(row.model_copy(update={"item": item}))
    return replace(release, rows=rows)


def row_of_eleven(release, split="test"):
    [row] = [r for r in release.rows if len(r.item.images) == 11 and r.item.split == split]
    return row


def colours_shown(row):
    """By an item of 11 images, as its source listed them."""
    return _ELEVENS[row.item.question.splitlines()[-1]]


def colour_of(file: bytes):
    [(_, colour)] = Image.open(io.BytesIO(file)).convert("RGB").getcolors()
    return colour
