"""Writes the gallery pages and their pictures, with one item of every task and preset.

uv run python docs/draw_gallery.py
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from m4forge import InputError
from m4forge.exports.card import markdown_text
from m4forge.exports.release import Release
from m4forge.exports.sheets import draw_sheet
from m4forge.pipeline.build import run_build
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.pipeline.runner import ThreadRunner
from m4forge.rules.catalogue import catalogue
from m4forge.rules.wording import without_images
from m4forge.schemas.record import LETTERS, NO_DIFFERENCE
from m4forge.store.workspace import Workspace

DOCS = Path(__file__).parent / "reference"
SEED = 1


def example(name, workspace):
    """From the bundled photographs if the task can use them, or else as in a bundled recipe."""
    tries = [({"kind": "demo_photos"}, {})]
    for recipe in (find_recipe(one).read() for one in ("demo", "subtle", "mmiu")):
        entries = (entry for entry in recipe["tasks"] if entry["task"] == name)
        tries += [(recipe["sources"][entry["source"]], entry) for entry in entries]
    for source, entry in [*tries, ({"kind": "scenes", "layout": "group", "count": 12}, {})]:
        task = entry | {"task": name, "name": name, "source": "s", "count": 4, "unanswerable": 0}
        audit = {"further_items": 0, "repair": False}
        recipe = {"seed": SEED, "sources": {"s": source}, "tasks": [task], "audit": audit}
        with suppress(InputError):
            report = run_build(check_recipe(recipe, DOCS, "the gallery"), workspace, ThreadRunner())
            if report.outputs:
                items = (row.item for row in Release.at(workspace.release("draft")).tasks[name])
                return next(one for one in items if one.answerable and one.answer != NO_DIFFERENCE)
    raise SystemExit(f"No bundled source gives an item of {name}.")


def section(listing, item):
    name, needs = listing.name, ", ".join(listing.usual().described_needs())
    covers = ", ".join(f"`{one}`" for one in listing.covers) or "no published task"
    origin = f"A preset of `{listing.preset_of}`" if listing.preset_of else f"Covers: {covers}"
    question = without_images(
        item.render(f"{item.context * bool(listing.preset_of)}\n{item.question}")
    )
    caption = item.metadata.get("caption")
    return [
        f"## {name}\n",
        f"{listing.asks} Needs: {needs}. {origin}.\n",
        f"![The images of one {name} item](gallery/{name}.jpg)\n",
        f"> {markdown_text(question)}\n>",
        *(
            f"> - {letter}. {markdown_text(item.render(option))}"
            + " **(right)**" * (option == item.answer)
            for letter, option in zip(LETTERS, item.options, strict=False)
        ),
        f"\nCaption: {markdown_text(caption)}\n" if caption else "",
    ]


def write_page(name, opening, listings, workspace):
    lines = [opening]
    for listing in listings:
        item = example(listing.name, workspace)
        files = [workspace.images.path(picture.file).read_bytes() for picture in item.images]
        draw_sheet(item, files).save(DOCS / "gallery" / f"{listing.name}.jpg", quality=75)
        lines += section(listing, item)
    (DOCS / name).write_text("\n".join(lines), encoding="utf-8")


def main(folder):
    presets = [listing for listing in catalogue().values() if listing.preset_of]
    shown = {name for listing in presets for name in (listing.name, listing.preset_of)}
    others = {name: listing for name, listing in catalogue().items() if name not in shown}
    workspace = Workspace.at(folder / "workspace")
    shutil.rmtree(DOCS / "gallery", ignore_errors=True)
    (DOCS / "gallery").mkdir()
    opening = (
        "# Gallery\n\nOne item of each task; "
        "[MMIU's tasks](gallery-mmiu.md) have a page of their own. The photographs have "
        "[their own credits](../../m4forge/recipes/photos/README.md).\n"
    )
    write_page("gallery.md", opening, others.values(), workspace)
    opening = "# Gallery of MMIU's tasks\n\nOne item of each [preset](tasks.md#mmius-presets).\n"
    write_page("gallery-mmiu.md", opening, presets, workspace)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
