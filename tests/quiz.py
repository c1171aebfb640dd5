"""Tables of open questions about small made-up pictures."""

import json

from tests.building import build, photo, save

COLOURS = ["red", "green", "blue", "yellow", "purple", "orange", "pink", "brown"]
ANIMALS = ["cat", "horse", "sheep", "owl", "frog", "zebra", "mouse", "camel"]
THINGS = ["bus", "door", "kite", "chair", "lamp"]


def picture(folder, number, size=(64, 48)):
    if not (path := folder / f"{number}.png").exists():
        save(photo(number, size), path)
    return path.name


def colour_and_animal_rows(count):
    return [
        {"question": f"What colour is the {THINGS[row % 5]}?", "answer": COLOURS[row // 2 % 8]}
        if row % 2
        else {"question": "Which animal is that?", "answer": ANIMALS[row // 2 % 8]}
        for row in range(count)
    ]


def write_quiz(folder, rows):
    """Each row gets a picture of its own, unless it names some."""
    lines = [{"image": picture(folder, number)} | row for number, row in enumerate(rows)]
    (folder / "quiz.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return {"kind": "table", "path": "quiz.jsonl"}


def build_quiz(folder, rows, recipe=None, source=None, **settings):
    task = {"task": "question_answering", "name": "quiz", "source": "s", "count": len(rows)}
    sources = {"s": write_quiz(folder, rows) | (source or {})}
    return build(
        folder, sources, [task | settings], **{"audit": {"repair": False}} | (recipe or {})
    )
