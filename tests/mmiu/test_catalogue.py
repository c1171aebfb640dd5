"""The presets, the bundled recipe and the docs name the same 52 tasks."""

import re
from collections import Counter
from pathlib import Path

from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.rules.catalogue import _standings, catalogue

DOCS = Path(__file__).parents[2] / "docs" / "reference"
PRESETS = {name: one for name, one in catalogue().items() if one.preset_of}


def test_each_relationship_has_as_many_tasks_as_in_mmiu():
    assert Counter(one.settings["relationship"] for one in PRESETS.values()) == {
        "Low-level-semantic": 2,
        "High-level-obj-semantic": 13,
        "High-level-sub-semantic": 3,
        "Discrete-temporal": 6,
        "Continuous-temporal": 8,
        "2D-spatial": 9,
        "3D-spatial": 11,
    }


def test_no_two_presets_ask_alike():
    tasks = [one.usual() for one in PRESETS.values()]
    assert len({(task.wording or task.usual_wording, task.context) for task in tasks}) == 52


def test_the_recipe_asks_for_200_of_each():
    tasks = load_recipe(find_recipe("mmiu")).tasks
    assert {task.task: task.count for task in tasks} == dict.fromkeys(PRESETS, 200)


def test_the_catalogue_page_names_each_ones_rule():
    rows = re.findall(r"(?m)^\| \[(\w+)\]\S+ \| \[`(\w+)`\]", (DOCS / "tasks.md").read_text())
    assert dict(rows) == {name: one.preset_of for name, one in PRESETS.items()}


def test_the_command_gives_each_preset_s_standing_on_real_images(run):
    standings = {row["name"]: row["standing"] for row in run("tasks", "--json")}
    assert _standings().keys() <= standings.keys()
    form = r"(drawings only|(clean|too_few|leaky), \d+ (of|on) [^;]+)(;.+)?"
    assert [name for name in PRESETS if not re.fullmatch(form, standings[name])] == []
    for name in ("spot_the_diff", "emotion_recognition"):
        assert re.search("one image (can )?decide", standings[name])


def test_the_galleries_show_every_task_or_a_preset_of_it():
    pages = "".join(page.read_text() for page in DOCS.glob("gallery*.md"))
    shown = set(re.findall(r"\]\(gallery/(\w+)\.jpg\)", pages))
    rules = {one.preset_of for one in PRESETS.values()}
    assert shown == catalogue().keys() - rules, "Run docs/draw_gallery.py."
    assert {path.stem for path in (DOCS / "gallery").iterdir()} == shown
