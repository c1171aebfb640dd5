import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from pydantic import ValidationError

from m4forge import InputError
from m4forge.sources.io import archives
from m4forge.sources.tables import keyed_frames
from tests.sources.support import encoded, photo, read, reasons, save, source, write_lines


@pytest.fixture
def scans(tmp_path):
    """Two scenes as ScanNet has them, of 11 and of 2 frames."""
    for seed, (scene, count) in enumerate({"scene1": 11, "scene10": 2}.items()):
        for number in range(count):
            save(tmp_path / f"scans/{scene}/color/{number}.jpg", photo([seed, number]))
            save(tmp_path / f"scans/{scene}/depth/{number}.png")
    return tmp_path / "scans"


@pytest.fixture
def ask(tmp_path):
    def write_and_read(*keys, kind="table", root="scans", **frames):
        rows = [
            {"scene_id": key, "situation": "I sit.", "question": f"Q{at}", "answers": ["a", "b"]}
            for at, key in enumerate(keys)
        ]
        write_lines(tmp_path / "rows/test.jsonl", *rows)
        return read(
            kind,
            tmp_path,
            **{"dataset": "rows"} if kind == "hub" else {"path": "rows/test.jsonl"},
            columns={"context": "situation"},
            frames={"key": "scene_id", "root": str(root), **frames},
        )

    return write_and_read


def stems(sample):
    return [Path(image.name).stem for image in sample.images]


def stored(tmp_path):
    return [path for path in (tmp_path / "workspace").rglob("*") if path.is_file()]


@pytest.mark.parametrize("kind", ["table", "hub", "records"])
def test_3d_questions_get_evenly_spaced_views_in_natural_order(scans, ask, kind):
    keys = "scene1", "scene10", "scene2", None
    (long, short), drops = ask(*keys, kind=kind, pattern="{key}/color/*.jpg", views=6)
    assert (stems(long), stems(short)) == (["0", "2", "4", "6", "8", "10"], ["0", "1"])
    assert (long.ordered, long.group) == (True, "scene1")
    assert (long.question.context, long.question.answer) == ("I sit.", "a")
    assert reasons(drops) == ["key without frames"] * 2


@pytest.mark.parametrize("format", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("top", ["scans", "."])
def test_only_the_needed_frames_leave_an_archive(scans, ask, tmp_path, format, top):
    packed = shutil.make_archive(
        tmp_path / "all", format, tmp_path / top, "scans" if top == "." else "."
    )
    (sample, _), _ = ask("scene1", "scene1", root=packed, pattern="{key}/color/*", views=3)
    assert [Path(image.location).read_bytes() for image in sample.images] == [
        (scans / f"scene1/color/{number}.jpg").read_bytes() for number in (0, 5, 10)
    ]
    assert len(stored(tmp_path)) == 3


def test_each_key_may_have_its_own_archive(scans, ask, tmp_path):
    shutil.make_archive(tmp_path / "whole/scene1", "zip", scans, "scene1")
    (sample,), _ = ask("scene1", root="whole", pattern="{key}.zip/color/*.jpg", views=2)
    assert sample.images[1].name == "scene1.zip/scene1/color/10.jpg"

    shutil.make_archive(tmp_path / "mixed/a", "gztar", scans / "scene1/color")
    shutil.copytree(scans / "scene10/color", tmp_path / "mixed/b")
    (tmp_path / "mixed/c.zip").write_text("cut short")
    samples, drops = ask("a", "b", "c", root="mixed", views=1)
    assert (list(map(stems, samples)), reasons(drops)) == ([["5"], ["1"]], ["corrupt archive"])


@pytest.mark.parametrize("pattern", ["**/{key}_*.jpg", "*/{key}_?.JPG", "val/{key}_*"])
def test_a_key_may_be_part_of_a_file_name(ask, tmp_path, pattern):
    for name in ("7_1", "7_2", "17_3"):
        save(tmp_path / f"scans/val/{name}.jpg")
    (sample,), _ = ask(7, pattern=pattern)
    assert stems(sample) == ["7_1", "7_2"]


def test_keys_are_only_text(ask, tmp_path):
    for folder in ("scans/[ab]", "scans/a", "outside"):
        save(tmp_path / folder / "0.jpg")
    others = "*", "?", ".", "**", "../outside", str(tmp_path / "outside"), "a/../a", "a\0"
    (sample,), drops = ask("[ab]", *others)
    assert sample.images[0].name == "[ab]/0.jpg"
    assert reasons(drops) == ["key without frames"] * len(others)


def test_members_that_lead_out_of_an_archive_are_ignored(ask, tmp_path):
    data, secret = encoded(photo()), save(tmp_path / "secret.png", photo(1))
    with tarfile.open(tmp_path / "all.tar", "w") as tar:
        for name in ("a/1.png", "a/../../2.png", f"{tmp_path}/a/3.png", "a/._1.png"):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        link = tarfile.TarInfo("a/4.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(secret)
        tar.addfile(link)
    (sample,), _ = ask("a", root="all.tar", pattern="**{key}/**")
    assert stems(sample) == ["1"]
    assert sorted(tmp_path.rglob("*.png")) == [secret, *stored(tmp_path)]


def test_a_damaged_or_huge_member_drops_only_its_key(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_MEMBER", 50)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as file:
        for key, data in {"a": b"whole", "b": b"damaged", "c": bytes(51)}.items():
            file.writestr(f"{key}/0.png", data)
    packed = tmp_path / "all.zip"
    packed.write_bytes(packed.read_bytes().replace(b"damaged", b"DAMAGED"))
    samples, drops = ask("a", "b", "c", root="all.zip")
    assert (len(samples), reasons(drops)) == (1, ["corrupt archive"] * 2)


@pytest.mark.parametrize("format", ["zip", "gztar"])
def test_a_cut_archive_is_explained(scans, ask, tmp_path, format):
    packed = Path(shutil.make_archive(tmp_path / "all", format, scans))
    packed.write_bytes(packed.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"Cannot unpack all.*fresh copy"):
        ask("scene1", root=packed)


def test_the_root_is_listed_once(scans, ask, monkeypatch):
    listings, files_under = [], keyed_frames.files_under
    monkeypatch.setattr(
        keyed_frames, "files_under", lambda *a: listings.append(a) or files_under(*a)
    )
    samples, _ = ask("scene1", "scene10", "scene1", pattern="{key}/color/*")
    assert (len(samples), len(listings)) == (3, 1)


@pytest.mark.parametrize("pattern", ["*.jpg", "{key}/{scene}/*", "../{key}/*", "/{key}/*"])
def test_a_wrong_pattern_is_refused(tmp_path, pattern):
    with pytest.raises(ValidationError, match="should"):
        source("table", tmp_path, path="t", frames={"key": "k", "root": ".", "pattern": pattern})


def test_an_absent_root_is_reported_before_reading(tmp_path):
    (line,) = source("table", tmp_path, path=".", frames={"key": "k", "root": "gone"}).missing()
    assert line.startswith("frames.root")
