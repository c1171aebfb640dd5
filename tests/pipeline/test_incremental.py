"""A rebuild does only what has changed, and gives the bytes of a build from nothing."""

import errno
import os
import pickle
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from m4forge import M4ForgeError
from m4forge.audit.judging import judge
from m4forge.exports.verify import file_hashes, verify
from m4forge.pipeline import select_and_audit
from m4forge.pipeline.collecting import collect_garbage
from m4forge.pipeline.fingerprints import PACKAGE
from m4forge.pipeline.runner import Runner
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace
from tests.building import build, build_file, photo, release, save, write_recipe
from tests.sources.support import mask, pulled

pytestmark = pytest.mark.slow

HEAVY = ("CheckImages", "Partition", "Generate", "SelectAndAudit", "WriteShard")
STATES = {"task": "state_comparison", "source": "s", "count": 8}
VIEWS = {"task": "subtle_viewpoint", "source": "s", "count": 8}


class Counting(Runner):
    """Counts the jobs, or their samples or draws. It can stop after some, as a kill would."""

    def __init__(self, jobs=None):
        super().__init__()
        self.work, self.left = Counter(), jobs

    def batches(self, things, fewest, most):
        return super().batches(things, 1, 2)

    def submit(self, job):
        if (kind := type(job).__name__) in HEAVY:
            if self.left == 0:
                raise KeyboardInterrupt
            self.left = self.left and self.left - 1
            rows = {"CheckImages": "samples", "Generate": "draws"}.get(kind)
            count = pq.read_metadata(getattr(job, rows)).num_rows if rows else 1
            self.work[kind, job.subject] += count
        return super().submit(job)


@pytest.fixture
def rebuild(tmp_path):
    for seed in range(12):
        save(photo(seed, (320, 240)), tmp_path / f"photos/pear/{'ab'[seed % 2]}/{seed}.png")

    def rebuild(*tasks, workspace="workspace", runner=None):
        source = {"kind": "folders", "root": "photos", "pattern": "{category}/{state}/*"}
        settings = {"review": {"policy": "none"}}
        recipe = write_recipe(tmp_path, {"s": source}, list(tasks or (STATES, VIEWS)), **settings)
        built = build_file(recipe, tmp_path / workspace, runner := runner or Counting())
        built.work, built.bytes = runner.work, file_hashes(built.workspace.release("draft"))
        return built

    return rebuild


def test_an_unchanged_rebuild_opens_no_image(rebuild, monkeypatch):
    first = rebuild()
    assert {stage for stage, _ in first.work} == set(HEAVY)
    monkeypatch.setattr("PIL.Image.open", None)
    again = rebuild()
    assert (again.work, again.bytes, again.report) == ({}, first.bytes, first.report)


@pytest.mark.parametrize("change", [{"subtlety": 0.1}, {"count": 12}])
def test_a_changed_task_rebuilds_only_itself(rebuild, change):
    rebuild()
    changed = rebuild(STATES, VIEWS | change)
    fresh = rebuild(STATES, VIEWS | change, workspace="fresh")
    assert {subject for _, subject in changed.work} == {"subtle_viewpoint"}
    assert changed.bytes == fresh.bytes
    drawn = "Generate", "subtle_viewpoint"
    assert (changed.work[drawn] < fresh.work[drawn]) == ("count" in change)


def test_more_draws_ask_more_of_each_real_change(tmp_path):
    for number in range(24):
        x, y = 20 + number % 4 * 75, 20 + number // 4 % 3 * 70
        after = (before := photo(number, (320, 240))).copy()
        after[y : y + 50, x : x + 50] = 255 * (after[y : y + 50, x : x + 50] < 128)
        save(before, tmp_path / f"A/{number}.png")
        save(after, tmp_path / f"B/{number}.png")
        save(
            np.asarray(mask((x, y, x + 50, y + 50), size=(320, 240))), tmp_path / f"M/{number}.png"
        )
    source = {"kind": "pairs", "before": "A", "after": "B", "masks": "M"}
    entry = {"task": "detailed_difference", "source": "s", "count": 500}
    usual, stated = (
        build(tmp_path, {"s": source}, [entry | given], until="records").report.tasks[0].built
        for given in ({}, {"max_draws": 72})
    )
    assert 0 < usual < stated


def test_a_photo_that_is_replaced_under_its_old_date_is_noticed(rebuild, tmp_path):
    first, path = rebuild(), tmp_path / "photos/pear/a/0.png"
    date = path.stat().st_mtime_ns
    save(photo(99, (320, 240)), path)
    os.utime(path, ns=(date, date))
    changed = rebuild()
    assert changed.work["CheckImages", "s"] == 1
    assert first.bytes != changed.bytes == rebuild(workspace="fresh").bytes


def test_an_edited_task_of_ones_own_is_rebuilt(rebuild, tmp_path):
    code = (
        "from m4forge.rules.task import TASKS\n"
        "class Own(TASKS.get('subtle_viewpoint')):\n"
        "    def make(self, draw, studio):\n"
        "        return [r.changed(context='{}') for r in super().make(draw, studio)]\n"
    )
    for word in ("one", "two"):
        (tmp_path / "own.py").write_text(code.format(word))
        built = rebuild(VIEWS | {"task": "own.py:Own"})
        assert {row["context"] for row in built.rows("own")} == {word}


@pytest.mark.parametrize(
    "lost",
    ["releases/draft", "releases/draft/neutral/README.md", "images", "cache", "m4forge.duckdb"],
)
def test_what_is_deleted_is_made_again(rebuild, lost):
    first = rebuild()
    path = first.workspace.root / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    again = rebuild()
    assert again.bytes == first.bytes
    assert all(again.workspace.images.has(p.file) for i in again.items().values() for p in i.images)


def test_a_shard_or_a_cache_that_is_damaged_is_made_again(rebuild):
    first = rebuild()
    with next(first.folder().glob("*/*.parquet")).open("r+b") as shard:
        shard.write(b"junk")
    assert rebuild().bytes == first.bytes
    for part in first.workspace.cache.rglob("*.parquet"):
        part.write_bytes(b"junk" * 100)
    assert rebuild().bytes == first.bytes


def test_a_cache_from_elsewhere_holds_only_data(rebuild, tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "called"),)

    first = rebuild()
    shutil.rmtree(first.workspace.parts("generate"))
    for part in first.workspace.parts("partition").iterdir():
        table, notes = pq.read_table(part), pq.read_metadata(part).metadata
        details = pa.array([pickle.dumps(Call())] * len(table))
        table = table.set_column(table.column_names.index("detail"), "detail", details)
        pq.write_table(table.replace_schema_metadata(notes), part)
    with pytest.raises(M4ForgeError, match="mkdir, which is not plain data"):
        rebuild()
    assert not (tmp_path / "called").exists()


def test_a_verdict_that_leaves_an_entry_as_it_was_has_it_neither_probed_nor_written(
    rebuild, monkeypatch
):
    first, judged = rebuild(), []
    first.queue.decide([next(iter(first.items("subtle_viewpoint")))], "r", "reject")
    monkeypatch.setattr(select_and_audit, "judge", lambda c: judged.append(c.task) or judge(c))
    again = rebuild()
    assert judged == [name for kind, name in again.work if kind == "WriteShard"] == [VIEWS["task"]]


def test_an_edit_to_our_code_reruns_only_the_stages_that_use_it(rebuild, tmp_path):
    def new_parts():
        subprocess.run([sys.executable, "-m", "m4forge", *arguments], cwd=tmp_path, check=True)
        found = set((tmp_path / "w/cache").rglob("*.parquet")) - parts
        parts.update(found)
        return {part.relative_to(tmp_path / "w/cache").parts[0] for part in found}

    def edit(file):
        (code / file).write_text((code / file).read_text("utf-8") + "\n", "utf-8")

    rebuild(VIEWS)
    code = shutil.copytree(PACKAGE, tmp_path / "m4forge")
    parts, arguments = set(), ["build", "recipe.yaml", "--workspace", "w", "--workers", "1"]
    assert len(new_parts()) == 5
    edit("sources/readers/folders.py")
    edit("audit/page/templates/page.css")
    edit("rules/tasks/puzzles/jigsaw.py")
    assert new_parts() == {"ingest", "write"}
    edit("imaging/camera.py")
    assert {"partition", "generate"} <= new_parts() - {"ingest"}


@pytest.mark.parametrize("jobs", [3, 9, 13])
def test_a_stopped_build_goes_on_from_its_finished_parts(rebuild, jobs):
    whole, stopped = rebuild(workspace="whole"), Counting(jobs)
    with pytest.raises(KeyboardInterrupt):
        rebuild(runner=stopped)
    resumed = rebuild()
    assert (resumed.bytes, stopped.work + resumed.work) == (whole.bytes, whole.work)


def test_a_full_disk_is_named_and_loses_nothing(rebuild, monkeypatch):
    first = rebuild(STATES)

    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        patch.setattr(ImageStore, "put", full)
        with pytest.raises(M4ForgeError, match="The disk is full"):
            rebuild()
    assert file_hashes(first.workspace.release("draft")) == first.bytes


def test_gc_frees_what_nothing_refers_to_and_no_more(rebuild, run):
    def files(built):
        return {picture.file for item in built.items().values() for picture in item.images}

    def stored():
        return {path.name for path in workspace.images.root.glob("*/*")}

    released = rebuild(STATES)
    workspace, in_release = released.workspace, files(released)
    release(released)
    passing = rebuild(VIEWS | {"subtlety": 0.1})
    judged, forgotten = next(iter(passing.items().values())), files(passing)
    passing.queue.decide([judged.id], "r", "accept")
    current = rebuild(VIEWS)
    needed = in_release | files(current) | {picture.file for picture in judged.images}
    before = stored()

    planned = run("gc", "--dry-run", "--json")
    assert stored() == before
    assert run("gc", "--json") == planned

    assert needed <= stored()
    assert planned["images"] == len(before - stored()) > 0
    assert len(forgotten & stored() - needed) < len(forgotten - needed) / 2
    assert not verify(workspace.release("1.0.0")).faults
    assert (rebuild(VIEWS).work, collect_garbage(workspace).images) == ({}, 0)


def test_gc_keeps_a_stopped_builds_work_and_drops_old_drawings(rebuild, tmp_path):
    rebuild(STATES)
    with pytest.raises(KeyboardInterrupt):
        rebuild(runner=(stopped := Counting(3)))
    assert collect_garbage(rebuild(STATES, workspace="other").workspace).images == 0
    assert collect_garbage(Workspace.at(tmp_path / "workspace")).images == 0
    assert stopped.work["Generate", "subtle_viewpoint"]

    for seed in (1, 2):
        source = {"kind": "scenes", "count": 8, "size": [240, 240], "seed": seed}
        recipe = write_recipe(tmp_path, {"s": source}, [STATES | {"count": 2}])
        built = build_file(recipe, tmp_path / "drawn")
    assert collect_garbage(built.workspace).images >= 8
    build_file(recipe, tmp_path / "drawn", runner := Counting())
    assert (runner.work, len(built.samples())) == ({}, 8)


def test_masks_are_read_again_only_when_a_file_has_changed(tmp_path, monkeypatch):
    def boxes():
        [sample] = pulled("pairs", tmp_path, before="A", after="B", masks="label").samples
        return list(sample.change.boxes)

    for folder in "AB":
        save(photo(ord(folder), (40, 30)), tmp_path / folder / "0.png")
    (tmp_path / "label").mkdir()
    mask((5, 5, 20, 20)).save(tmp_path / "label/0.png")
    assert boxes() == [(5, 5, 20, 20)]
    with monkeypatch.context() as patch:
        patch.setattr("PIL.Image.open", None)
        assert boxes() == [(5, 5, 20, 20)]
    mask((10, 5, 30, 20)).save(tmp_path / "label/0.png")
    assert boxes() == [(10, 5, 30, 20)]
