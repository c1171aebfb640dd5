"""An image store at a URL, on fsspec's file systems that need no server."""

import shutil
import sys
import uuid

import fsspec
import pytest

from m4forge import InputError
from m4forge.errors import PullError
from m4forge.store.remote import Remote
from m4forge.store.workspace import Workspace
from tests.building import build


@pytest.fixture(params=["memory", "file"])
def remote(request, tmp_path):
    return Remote.named(f"{request.param}://{tmp_path}/{uuid.uuid4().hex}")


def files_at(remote):
    system, path = fsspec.url_to_fs(remote.url)
    return {name.rpartition("/")[2] for name in system.find(path)} - {".shared"}


def test_images_from_before_and_after_outlive_the_local_copies(workspace, remote):
    before = workspace.images.put(b"before", "png")
    workspace.images.keep_at(remote)
    after = workspace.images.put(b"after", "png")
    shutil.rmtree(workspace.images.root)

    store = Workspace(workspace.root).images

    assert files_at(remote) == {before, after}
    assert store.has(after)
    assert not store.root.exists()
    assert [store.path(file).read_bytes() for file in (before, after)] == [b"before", b"after"]
    assert not store.has(absent := f"{'0' * 64}.png")
    assert not store.path(absent).exists()


def test_a_damaged_image_is_named_and_not_kept(workspace, remote):
    workspace.images.keep_at(remote)
    file = workspace.images.put(b"whole", "png")
    shutil.rmtree(workspace.images.root)
    remote.write(file, b"who")

    with pytest.raises(InputError, match=f"{file} is damaged"):
        workspace.images.path(file)
    assert not workspace.images.root.exists()


def test_a_workspace_keeps_to_its_url(workspace, remote):
    workspace.images.keep_at(remote)
    workspace.images.keep_at(Remote.named(f"{remote.url}/"))

    with pytest.raises(InputError, match=r"keeps its images at .*images\.url"):
        workspace.images.keep_at(remote.under("other"))
    assert workspace.images.remote == remote


def test_a_place_that_cannot_be_written_is_not_noted_and_leaves_no_copy(workspace, tmp_path):
    remote = Remote.named(str(tmp_path / "place/images"))
    (tmp_path / "place").touch()
    with pytest.raises(PullError, match="Cannot use the images at file://"):
        workspace.images.keep_at(remote)
    assert workspace.images.remote is None

    (tmp_path / "place").unlink()
    workspace.images.keep_at(remote)
    shutil.rmtree(tmp_path / "place")
    (tmp_path / "place").touch()
    with pytest.raises(PullError):
        workspace.images.put(b"lost", "png")
    assert not workspace.images.root.exists()


@pytest.mark.parametrize(
    "url",
    [
        "s3://key:hunter2@bucket/images",
        "s3://key:hunter2/with/slashes@bucket",
        "az://images?sig=hunter2",
        "simplecache::s3://hunter2@bucket",
        "https://hunter2@127.0.0.1/bucket",
    ],
)
def test_a_secret_in_a_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="s3://BUCKET/PREFIX") as raised:
        Remote.named(url)
    assert "hunter2" not in str(raised.value)


def test_a_missing_file_system_is_named(workspace, monkeypatch):
    def lacking(protocol):
        raise ImportError(protocol)

    with pytest.raises(InputError, match="Protocol not known: s4"):
        workspace.images.keep_at(Remote.named("s4://bucket"))
    monkeypatch.setitem(sys.modules, "s3fs", None)
    monkeypatch.setattr(fsspec, "get_filesystem_class", lacking)
    with pytest.raises(InputError, match="extra `s3`"):
        workspace.images.keep_at(Remote.named("s3://bucket"))


def test_review_release_and_export_need_only_the_url(tmp_path, run):
    workspace = Workspace(tmp_path / "workspace")
    workspace.images.keep_at(Remote.named(f"memory://{tmp_path}"))
    scenes = {"s": {"kind": "scenes", "count": 12, "size": [320, 240]}}
    built = build(tmp_path, scenes, [{"task": "state_invariance", "source": "s", "count": 8}])
    items = built.items()
    wanted = {workspace.images.path(p.file).read_bytes() for i in items.values() for p in i.images}

    def without_copies(*arguments):
        shutil.rmtree(workspace.images.root, ignore_errors=True)
        return run(*arguments)

    first = next(iter(items.values()))
    assert first.images[0].file in without_copies("review", "show", first.id).replace("\n", "")
    assert (workspace.images.root / first.images[0].file[:2] / first.images[0].file).exists()
    without_copies("review", "accept", *items, "--reviewer", "ann")
    without_copies("release", "1.0.0", "--waive", "state_invariance=A small test.")
    without_copies("export", "1.0.0", "--format", "files", "--out", "out")

    assert wanted <= {file.read_bytes() for file in (tmp_path / "out").rglob("*.*")}
