import json
import re
import shutil
from collections import Counter
from functools import cache
from itertools import combinations

import cv2
import numpy as np
import pytest
from PIL import Image

from m4forge import InputError
from m4forge.exports.exporting import export
from m4forge.exports.naming import named_rows
from m4forge.exports.rebuilding import rebuild
from m4forge.exports.release import Release
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.recipe import check_recipe, load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.pipeline.runner import Runner
from m4forge.review.drafts import Draft
from m4forge.rules import studio
from m4forge.rules.tasks.masked_patch import task as masked_patch
from tests.building import build, command, photo, pixels, right_option, save

SIZE = (320, 240)
ENTRIES = {
    "plain": {"grid": "8x6", "count": 24},
    "ellipse": {"grid": "4x4", "mask": "ellipse", "black_out": True, "count": 8},
    "many": {"grid": "10x8", "candidates": 16, "min_distance": 1, "count": 16},
    "separate": {"layout": "separate", "gap": 6, "protocol": "letter", "count": 8},
    "hard": {"gap": 12, "hard": True, "count": 16},
    "alike": {"lookalike": True, "count": 24},
    "twins": {"unanswerable": 0.25, "count": 8},
}


def write_photos(folder, count):
    for number in range(count):
        grain = np.random.default_rng(number).integers(0, 30, (*SIZE[::-1], 3), np.uint8)
        clutter = cv2.resize(grain[:33, :44] * 8, SIZE)
        image = cv2.addWeighted(cv2.blur(photo(number, SIZE), (5, 5)), 0.35, clutter, 0.55, 0)
        save(image + grain // 4, folder / f"photos/{number}.png")
    return {"s": {"kind": "folders", "root": "photos"}}


def build_entries(folder, entries, photos=12):
    tasks = [
        {"task": "masked_patch", "name": name, "source": "s", "size": SIZE, **settings}
        for name, settings in entries.items()
    ]
    return build(folder, write_photos(folder, photos), tasks, audit={"repair": False})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_entries(tmp_path_factory.mktemp("mpf"), ENTRIES)


@cache
def photo_names(workspace):
    rows = Release.at(workspace.release("draft")).rows
    return {row.item.id: row.item.images[0].sample for row in rows}


class Seen:
    """An item, taken apart by its pixels and the source photo alone."""

    def __init__(self, built, row):
        name = photo_names(built.workspace)[row["id"]]
        self.source = np.asarray(Image.open(built.workspace.root.parent / "photos" / name))
        images = list(map(pixels, row["images"]))
        self.shown = images[0][: SIZE[1], : SIZE[0]]
        grey = self.shown.any(axis=2) & (self.shown != self.source).any(axis=2)
        self.hole = cv2.boundingRect(grey.astype(np.uint8))
        self.patches = {
            row["options"][ord(region["option"]) - 65]: images[region["image"]][y1:y2, x1:x2]
            for region in row["regions"]
            if region["option"]
            for x1, y1, x2, y2 in [region["box"]]
        }

    def origin(self, label):
        patch = self.patches[label]
        y, x = divmod(self.source.tobytes().index(patch[0].tobytes()) // 3, SIZE[0])
        assert np.array_equal(self.source[y : y + len(patch), x : x + patch.shape[1]], patch)
        return x, y

    def is_hidden(self, label):
        (x, y), (left, top, width, height) = self.origin(label), self.hole
        return left <= x < left + width and top <= y < top + height

    def edge_error(self, label):
        patch, (x, y, w, h) = self.patches[label].astype(float), self.hole
        gap = (w - patch.shape[1]) // 2
        across, down = slice(x + gap, x + w - gap), slice(y + gap, y + h - gap)
        sides = [
            (patch[0], self.shown[y - 1 : y, across]),
            (patch[-1], self.shown[y + h : y + h + 1, across]),
            (patch[:, :1], self.shown[down, max(x - 1, 0) : x]),
            (patch[:, -1:], self.shown[down, x + w : x + w + 1]),
        ]
        return np.mean([((edge - line) ** 2).mean() for edge, line in sides if line.size])


@pytest.mark.parametrize("name", ENTRIES)
def test_the_key_is_the_one_patch_that_was_cut_from_under_the_mask(built, name):
    rows = built.rows(name)
    assert len(rows) == ENTRIES[name]["count"]
    for row in rows:
        seen = Seen(built, row)
        hidden = [label for label in seen.patches if seen.is_hidden(label)]
        assert (hidden or ["None of these"]) == [right_option(row)]
        assert row["question"].count("<image>") == len(row["images"])
        assert row["question"].endswith("<mpf>ANSWER</mpf>.") == (name != "separate")


def test_labels_count_from_one_whatever_the_cell_and_each_is_right_equally_often(built):
    for name, count in (("plain", 4), ("many", 16)):
        rows = built.rows(name)
        assert {tuple(row["options"]) for row in rows} == {tuple(map(str, range(1, count + 1)))}
        assert set(Counter(map(right_option, rows)).values()) == {len(rows) // count}


def test_the_printed_numbers_follow_the_boxes(built):
    row = built.rows("many")[0]
    image, glyphs = pixels(row["images"][0]), []
    for x1, _, x2, y2 in (region["box"] for region in row["regions"] if region["option"]):
        ink = (image[y2 : y2 + 22, x1:x2] != 245).any(axis=2)
        x, y, width, height = cv2.boundingRect(ink.astype(np.uint8))
        glyphs.append(ink[y : y + height, x : x + width])
    assert len({glyph.tobytes() for glyph in glyphs}) == 16
    assert np.array_equal(glyphs[11][:, -10:], glyphs[1])  # 12 ends as 2 does.


def test_candidates_lie_apart_show_something_and_can_be_alike(built):
    spread = {}
    for name in ("plain", "alike"):
        items = [Seen(built, row) for row in built.rows(name)]
        for seen in items:
            for one, other in combinations(map(seen.origin, seen.patches), 2):
                assert np.abs(np.subtract(one, other)).sum() >= 2 * 40
        means = [[patch.mean(axis=(0, 1)) for patch in seen.patches.values()] for seen in items]
        spread[name] = np.std(means, axis=1).mean()
    assert spread["alike"] < 0.7 * spread["plain"]


def test_flat_cells_are_never_candidates_and_a_flat_photo_is_a_counted_drop(tmp_path):
    sources = write_photos(tmp_path, 1)
    half = np.array(Image.open(tmp_path / "photos/0.png"))
    half[:, 160:] = np.linspace(60, 70, 160).astype(np.uint8)[:, None]
    save(half, tmp_path / "photos/0.png")
    save(np.full_like(half, (200, 30, 30)), tmp_path / "photos/flat.png")
    task = {"task": "masked_patch", "source": "s", "count": 8, "size": "320x240"}
    built = build(tmp_path, sources, [task])
    for row in built.rows("masked_patch"):
        seen = Seen(built, row)
        assert all(seen.origin(label)[0] < 160 for label in seen.patches)
    assert built.dropped()["too few cells that show anything"].examples == ("flat.png",)


def test_edge_matching_solves_plain_items_and_misses_every_hard_one(built):
    def solved(row):
        seen = Seen(built, row)
        return min(seen.patches, key=seen.edge_error) == right_option(row)

    assert all(map(solved, built.rows("plain")))
    assert not any(map(solved, built.rows("hard")))
    [plain] = [task for task in built.report.audit.tasks if task.task == "plain"]
    assert {f.probe: f.accuracy for f in plain.findings}["edge_matching"] == 1
    assert "100% (edge_matching) |" in (built.folder() / "README.md").read_text()


def test_the_difficulty_scores_are_mpf_benchs(built):
    def density(patch, bins):
        grey = np.asarray(Image.fromarray(patch).convert("L"))
        return np.histogram(grey, bins, (0, 255), density=True)[0]

    for row in built.rows("plain"):
        seen, key = Seen(built, row), right_option(row)
        others = seen.patches.keys() - {key}
        fine = density(seen.patches[key], 64) + 1e-8
        coarse = {label: density(patch, 32) * 255 / 32 for label, patch in seen.patches.items()}
        entropy = -(fine * np.log(fine)).sum() / np.log(64)
        similarity = max(np.minimum(coarse[key], coarse[other]).sum() for other in others)
        ambiguity = 1 / (1 + abs(seen.edge_error(key) - min(map(seen.edge_error, others))))
        assert row["target_entropy"] == pytest.approx(entropy, abs=1e-3)
        assert row["best_negative_similarity"] == pytest.approx(similarity, abs=3e-3)
        assert row["boundary_ambiguity"] == pytest.approx(ambiguity, abs=1e-5)
        blend = 0.4 * entropy + 0.4 * similarity + 0.2 * ambiguity
        assert row["difficulty_score"] == pytest.approx(blend, abs=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["composite", "separate"])
def test_the_audit_would_catch_a_target_chosen_for_its_texture(tmp_path, monkeypatch, layout):
    choose, make, outcomes = masked_patch.choose_cells, masked_patch.MaskedPatch.make, []

    def busiest_as_target(grid, *settings):
        cells = sorted(choose(grid, *settings), key=lambda c: grid.patch(c).std(axis=(0, 1)).sum())
        return np.roll(cells, outcomes[-1] + 1).tolist()

    def remembering(self, draw, studio):
        outcomes.append(draw.outcome)
        return make(self, draw, studio)

    monkeypatch.setattr(masked_patch, "choose_cells", busiest_as_target)
    monkeypatch.setattr(masked_patch.MaskedPatch, "make", remembering)
    built = build_entries(tmp_path, {"leaky": {"count": 60, "layout": layout}}, photos=20)
    assert [finding.probe for finding in built.report.audit.tasks[0].blocking] == ["one_image"]
    again = command("audit", "--json", cwd=tmp_path)
    assert json.loads(again.stdout)["tasks"][0]["best"]["probe"] == "one_image"
    assert again.returncode == 1


def test_the_builds_audit_from_memory_is_that_of_the_files(built):
    # A build numbers the images of each entry from 1 for the probes.
    tasks = Release.at(built.workspace.release("draft")).tasks.values()
    rows = [row for own in tasks for row in named_rows([[row.item for row in own]])]
    recipe = load_recipe(find_recipe(built.workspace.root.parent / "recipe.yaml"))
    afresh = Audit.of_rows(recipe.settings.name, recipe.terms, rows, built.workspace.images)
    assert afresh.run(Runner(), built.workspace.cache) == built.report.audit


def test_a_photo_is_decoded_once_for_all_configurations(tmp_path, monkeypatch):
    decoded, load = [], studio.load_pixels
    monkeypatch.setattr(studio, "load_pixels", lambda path: decoded.append(path) or load(path))
    built = build_entries(tmp_path, {name: {"count": 8} for name in "abc"}, photos=4)
    assert len(decoded) == 4
    assert not built.workspace.scratch.exists()


def test_an_edit_keeps_the_patches_places(built, tmp_path):
    item = next(iter(built.items("plain").values()))
    root = shutil.copytree(built.workspace.root, tmp_path / "w")
    queue = type(built.queue)(built.workspace.at(root))
    draft = Draft.of(item).model_copy(update={"question": "<image> Which?"})
    assert queue.edit(item.id, draft, "editor").option_regions() == item.option_regions()


def test_letter_formats_lose_the_protocol_and_training_keeps_it(built, tmp_path):
    release = Release.at(built.workspace.release("draft"))
    for format in ("vlmevalkit", "mmiu", "muirbench"):
        assert not export(release, format, tmp_path / format, tasks=["plain", "separate"]).left_out
    assert "mpf>" not in (tmp_path / "mmiu/all.json").read_text()
    export(release, "sft", tmp_path / "sft", split="test", tasks=["plain"])
    data = b"".join(path.read_bytes() for path in (tmp_path / "sft").rglob("*.parquet"))
    assert set(re.findall(rb"<mpf>(\d)</mpf>", data)) == {b"1", b"2", b"3", b"4"}


@pytest.fixture
def shared(built, tmp_path):
    export(Release.at(built.workspace.release("draft")), "metadata", tmp_path / "shared")
    shutil.copytree(built.workspace.root.parent / "photos", tmp_path / "mine")
    return tmp_path / "shared"


def test_a_metadata_export_has_no_pixels_and_rebuilds_them_all(built, shared, tmp_path):
    assert {path.suffix for path in shared.iterdir()} == {".jsonl", ".json", ".md"}
    (tmp_path / "mine/0.png").rename(tmp_path / "mine/renamed.png")
    assert command("rebuild", "shared", "--images", "mine", cwd=tmp_path).returncode == 0
    rows = {row["id"]: row for name in ENTRIES for row in built.rows(name)}
    for line in map(json.loads, (shared / "questions.jsonl").read_text().splitlines()):
        row = rows.pop(line["id"])
        assert (line["answer"], line["target_entropy"]) == (row["answer"], row["target_entropy"])
        for path, image in zip(line["images"], row["images"], strict=True):
            assert np.array_equal(np.asarray(Image.open(shared / path)), pixels(image))
    assert not rows


def test_a_rebuild_names_changed_photos_and_images_that_come_out_different(shared, tmp_path):
    save(photo(99, SIZE), tmp_path / "mine/3.png")
    lines = list(map(json.loads, (shared / "drawings.jsonl").read_text().splitlines()))
    odd = next(line for line in lines if line["photo"] != "3.png")
    odd["picture"]["mask"] = "ellipse"
    (shared / "drawings.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = command("rebuild", "shared", "--images", "mine", "--json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["missing"], report["different"]) == (
        1,
        ["3.png"],
        [odd["path"]],
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [("images/", "images/../../"), ("[320, 240]", "[99999, 240]"), ('"gap": 0', '"gap": 90')],
)
def test_a_drawing_that_cannot_be_ours_is_refused(shared, tmp_path, old, new):
    path = shared / "drawings.jsonl"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=r"drawings\.jsonl, line 1"):
        rebuild(shared, tmp_path / "mine", print)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid": "8 by 6"}, "such as 8x6"),
        ({"grid": "0x6"}, "needs a cell"),
        ({"grid": "12x12", "gap": 13}, "under 16 px"),
        ({"hard": True}, "gap: 12"),
        ({"max_side": 512}, "`size`"),
    ],
)
def test_settings_that_cannot_work_are_named(tmp_path, settings, message):
    task = {"task": "masked_patch", "source": "s", "count": 1, **settings}
    with pytest.raises(InputError, match=message):
        check_recipe({"sources": {"s": {"kind": "scenes"}}, "tasks": [task]}, tmp_path, "r")


def test_the_bundled_recipe_has_the_six_configurations_that_the_task_covers():
    tasks = load_recipe(find_recipe("mpf")).tasks
    names = ["bf_g{}x{}_c{}_{}".format(*task.grid, task.candidates, task.mask) for task in tasks]
    assert names == [task.config for task in tasks]
    assert tuple(f"mpf:{name}" for name in names) == tasks[0].covers
