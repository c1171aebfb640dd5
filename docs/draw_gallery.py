"""Writes the gallery pages and their pictures, with one item of every task and preset.

uv run m4forge build mmiu --workspace DIR
uv run python docs/draw_gallery.py DIR
"""

import shutil
import sys
import tempfile
from pathlib import Path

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

DOCS = Path(__file__).parent / "tasks"


def recipe_for(names, folder):
    """Each task gets its source in an offline bundled recipe, or else the bundled photographs."""
    sources, chosen = {"photos": {"kind": "demo_photos"}}, {}
    for name in ("demo", "subtle"):
        bundled = find_recipe(name).read()
        sources |= {f"{name} {key}": source for key, source in bundled["sources"].items()}
        chosen = {one["task"]: f"{name} {one['source']}" for one in bundled["tasks"][::-1]} | chosen
    tasks = [{"task": name, "source": chosen.get(name, "photos"), "count": 4} for name in names]
    return check_recipe({"seed": 1, "sources": sources, "tasks": tasks}, folder, "the gallery")


def section(listing, item):
    name, needs = listing.name, ", ".join(listing.usual().described_needs())
    covers = ", ".join(f"`{one}`" for one in listing.covers)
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
    built, lines = Release.at(workspace.release("draft")).tasks, [opening]
    for listing in listings:
        items = (row.item for row in built[listing.name])
        item = next(one for one in items if one.answerable and one.answer != NO_DIFFERENCE)
        files = [workspace.images.path(picture.file).read_bytes() for picture in item.images]
        draw_sheet(item, files).save(DOCS / "gallery" / f"{listing.name}.jpg", quality=75)
        lines += section(listing, item)
    (DOCS / name).write_text("\n".join(lines), encoding="utf-8")


def main(folder, mmiu):
    presets = [listing for listing in catalogue().values() if listing.preset_of]
    shown = {name for listing in presets for name in (listing.name, listing.preset_of)}
    others = {name: listing for name, listing in catalogue().items() if name not in shown}
    workspace = Workspace.at(folder / "workspace")
    run_build(recipe_for(others, folder), workspace, ThreadRunner())
    shutil.rmtree(DOCS / "gallery", ignore_errors=True)
    (DOCS / "gallery").mkdir()
    opening = (
        "# Gallery\n\nOne item of each task, with its options' boxes drawn in; "
        "[MMIU's tasks](gallery-mmiu.md) have a page of their own. The photographs have "
        "[their own credits](../../m4forge/recipes/photos/README.md).\n"
    )
    write_page("gallery.md", opening, others.values(), workspace)
    opening = (
        "# Gallery of MMIU's tasks\n\nOne item of each [preset](mmiu.md), from drawn scenes.\n"
    )
    write_page("gallery-mmiu.md", opening, presets, Workspace.at(mmiu))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1])
