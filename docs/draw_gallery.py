"""Writes gallery.md and its pictures, with one item of every registered task.

uv run python docs/draw_gallery.py
"""

import json
import shutil
import tempfile
from pathlib import Path

from m4forge.exports.card import markdown_text
from m4forge.exports.release import Release
from m4forge.exports.sheets import draw_sheet
from m4forge.pipeline.build import run_build
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.recipe_files import bundled_recipes, find_recipe
from m4forge.pipeline.runner import ThreadRunner
from m4forge.rules.task import TASKS
from m4forge.rules.wording import without_images
from m4forge.schemas.record import LETTERS, NO_DIFFERENCE
from m4forge.store.workspace import Workspace

DOCS = Path(__file__).parent
PHOTOS = bundled_recipes()["demo"].parent / "photos"
SUBJECTS = {"astronaut": "an astronaut", "cat": "a cat", "coffee": "a cup", "rocket": "a rocket"}


def recipe_for_all(folder):
    """Each task gets its source in an offline bundled recipe, or else the bundled photographs."""
    rows = [
        {"image": str(PHOTOS / f"{name}.jpg"), "question": "What is shown?", "answer": subject}
        for name, subject in SUBJECTS.items()
    ]
    (folder / "questions.json").write_text(json.dumps(rows))
    sources = {
        "photos": {"kind": "demo_photos"},
        "questions": {"kind": "table", "path": "questions.json"},
    }
    chosen = {"question_answering": "questions"}
    for name in ("demo", "subtle"):
        bundled = find_recipe(name).read()
        sources |= {f"{name} {key}": source for key, source in bundled["sources"].items()}
        chosen = {one["task"]: f"{name} {one['source']}" for one in bundled["tasks"][::-1]} | chosen
    tasks = [
        {"task": name, "source": chosen.get(name, "photos"), "count": 4} for name in TASKS.all()
    ]
    return check_recipe({"seed": 1, "sources": sources, "tasks": tasks}, folder, "the gallery")


def section(name, task, item):
    question = without_images(item.render(item.question))
    caption = item.metadata.get("caption")
    return [
        f"## {name}\n",
        f"{task.__doc__.splitlines()[0]} Needs: {', '.join(task.described_needs())}. "
        f"Covers: {', '.join(f'`{one}`' for one in task.covers)}.\n",
        f"![The images of one {name} item](gallery/{name}.jpg)\n",
        f"> {markdown_text(question)}\n>",
        *(
            f"> - {letter}. {markdown_text(item.render(option))}"
            + " **(right)**" * (option == item.answer)
            for letter, option in zip(LETTERS, item.options, strict=False)
        ),
        f"\nCaption: {markdown_text(caption)}\n" if caption else "",
    ]


def main(folder):
    workspace = Workspace.at(folder / "workspace")
    run_build(recipe_for_all(folder), workspace, ThreadRunner())
    built = Release.at(workspace.release("draft")).tasks
    shutil.rmtree(DOCS / "gallery", ignore_errors=True)
    (DOCS / "gallery").mkdir()
    lines = [
        "# Gallery\n",
        "One item of every task, with its options' boxes drawn in. `docs/draw_gallery.py` writes "
        "this page from the registry. The photographs have "
        "[their own credits](../m4forge/recipes/photos/README.md).\n",
    ]
    for name, task in TASKS.all().items():
        item = next(row.item for row in built[name] if row.item.answer != NO_DIFFERENCE)
        files = [workspace.images.path(picture.file).read_bytes() for picture in item.images]
        draw_sheet(item, files).save(DOCS / "gallery" / f"{name}.jpg", quality=80)
        lines += section(name, task, item)
    (DOCS / "gallery.md").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
