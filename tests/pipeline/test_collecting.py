"""`gc` deletes only what a workspace made and no longer needs."""

import os
import threading

import pytest

from m4forge.pipeline.collecting import collect_garbage
from m4forge.review.queue import ReviewQueue
from m4forge.store.remote import Remote
from m4forge.store.workspace import Workspace
from tests.building import build_one
from tests.quiz import picture
from tests.reviewing import enqueue


@pytest.fixture
def queue(workspace):
    workspace.create()
    enqueue(queue := ReviewQueue(workspace), [])
    return queue


def write(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


def test_a_folder_that_only_has_a_cache_is_no_workspace(run, tmp_path):
    mine = {write(tmp_path / name) for name in ("cache/shards/a", "scratch/notes.txt")}
    assert "is no workspace" in run("gc", "--workspace", ".", code=2)
    assert set(filter(os.path.isfile, tmp_path.rglob("*"))) == mine


def test_files_that_no_build_wrote_stay(workspace, queue):
    mine, part = (write(workspace.cache / name / "0.parquet") for name in ("cats", "ingest"))
    for file in (mine, part):
        os.utime(file, (0, 0))
    write(workspace.last_build)
    collect_garbage(workspace)
    assert (mine.exists(), part.exists()) == (True, False)


def test_images_at_a_url_stay_and_it_says_so(run, workspace, queue, tmp_path):
    assert run("gc", "--json")["left_at"] is None
    workspace.images.keep_at(remote := Remote.named(str(tmp_path / "shared")))
    file = workspace.images.put(b"unused", "png")
    assert run("gc", "--dry-run", "--json")["left_at"] == remote.url
    said = run("gc")
    assert f"Nothing is deleted at {remote.url}, as other workspaces" in said
    assert (remote.has(file), list(workspace.images.root.glob("*/*"))) == (True, [])


def test_images_stay_if_the_url_is_the_workspaces_own_folder(workspace, queue):
    workspace.images.keep_at(remote := Remote.named(str(workspace.images.root)))
    file = workspace.images.put(b"another workspace's", "png")
    assert (collect_garbage(workspace).images, remote.has(file)) == (0, True)


def test_the_images_of_an_item_that_is_being_written_stay(
    run, workspace, queue, tmp_path, monkeypatch
):
    freed, author = [], ReviewQueue.author
    collector = threading.Thread(target=lambda: freed.append(collect_garbage(workspace)))

    def author_during_gc(*arguments):
        collector.start()
        collector.join(1)
        return author(*arguments)

    monkeypatch.setattr(ReviewQueue, "author", author_during_gc)
    text = "--question", "Which?", "--option", "cat", "--option", "dog", "--key", "A"
    run("review", "new", "--image", picture(tmp_path, 0), *text, "--reviewer", "r")
    collector.join()
    assert (freed[0].images, freed[0].kept_images) == (0, 1)


@pytest.mark.parametrize("by_link", [False, True])
def test_images_that_another_workspace_keeps_here_stay(run, workspace, queue, tmp_path, by_link):
    workspace.images.put(b"unused", "png")
    (other := Workspace(tmp_path / "other/workspace")).create()
    if by_link:
        other.images.root.symlink_to(workspace.images.root)
    else:
        other.images.keep_at(Remote.named(str(workspace.images.root)))
    scenes = {"kind": "scenes", "count": 8, "size": [320, 240]}
    items = build_one(tmp_path / "other", scenes, "state_invariance", 4).items().values()

    assert f"Nothing is deleted at {workspace.images.root}" in run("gc")
    assert all(workspace.images.has(picture.file) for item in items for picture in item.images)
