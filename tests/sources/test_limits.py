"""Each limit of docs/reference/source-formats.md, at its real value."""

import io
import json
import struct
import tarfile
import tracemalloc
import zipfile
import zlib

import numpy as np
import openpyxl
import pytest

from m4forge import InputError
from m4forge.cli.options import settings_in
from m4forge.imaging.depth_maps import UnreadableDepth, stored_depth
from m4forge.imaging.pixels import UnreadableImage, decode
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.archives import BadArchive, open_archive
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.io.text import parse_json
from m4forge.sources.io.yaml_text import parse_yaml
from tests.sources import test_voc
from tests.sources.support import encoded, photo, read, write_lines
from tests.sources.test_coco import annotation, document

PIXELS = "limit of 160,000,000 pixels"
DEEP = "nested more than 100 levels"
_TENFOLD = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12))
YAMLS = {
    "aliases stand for over 100,000": "{" + ", ".join(["a0: &a0 [x]", *_TENFOLD]) + "}",
    "part of what it stands for": "{a: &a [*a]}",
    DEEP: "[" * 101 + "]" * 101,
    "nested more": f"{{a: &a {'[' * 60}{']' * 60}, b: {'[' * 60}*a{']' * 60}}}",
}


def png_that_claims(width, height):
    data = encoded(photo())
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def zip_that_claims(path, size):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.json", "{}")
        archive.getinfo("a.json").file_size = size


@pytest.mark.parametrize("size", [(16_000, 10_001), (60_000, 60_000)])
def test_an_image_with_too_many_pixels_is_refused_by_its_header(tmp_path, size):
    (path := tmp_path / "a.png").write_bytes(png_that_claims(*size))
    with pytest.raises(UnreadableImage, match=PIXELS):
        decode(path.read_bytes())
    with pytest.raises(UnreadableDepth, match=PIXELS):
        stored_depth(path)
    with pytest.raises(Unusable, match=PIXELS):
        measure_file(path)


def test_an_image_at_the_limit_is_measured(tmp_path):
    (path := tmp_path / "a.png").write_bytes(png_that_claims(16_000, 10_000))
    assert measure_file(path).stored == (16_000, 10_000)


def test_a_depth_array_with_too_many_pixels_is_refused(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.uint8, (16_000, 10_001))  # Sparse.
    with pytest.raises(UnreadableDepth, match=PIXELS):
        stored_depth(tmp_path / "a.npy")


def test_a_video_with_too_many_pixels_is_dropped(tmp_path):
    gif = encoded(photo(), "GIF")
    (tmp_path / "a.avi").write_bytes(gif[:6] + struct.pack("<HH", 16_000, 10_001) + gif[10:])
    samples, [drop] = read("video", tmp_path, path="a.avi")
    assert not samples
    assert PIXELS in drop.example


@pytest.mark.parametrize(
    "segmentation", [[[0, 0, 9, 0, 9, 9]], {"size": [10_001, 16_000], "counts": [0, 160_016_000]}]
)
def test_a_mask_with_too_many_pixels_is_dropped(tmp_path, segmentation):
    image = {"id": 1, "file_name": "a.jpg", "width": 16_000, "height": 10_001}
    (tmp_path / "a.json").write_text(
        document(annotation(segmentation=segmentation), images=[image])
    )
    _, [drop] = read("coco", tmp_path, annotations="a.json")
    assert PIXELS in drop.example


@pytest.mark.parametrize(
    ("kind", "setting", "name"), [("coco", "annotations", "a.zip"), ("table", "path", "a.xlsx")]
)
def test_a_zip_that_expands_too_much_is_refused(tmp_path, kind, setting, name):
    zip_that_claims(tmp_path / name, 257 << 20)
    with pytest.raises(InputError, match=rf"{name}.*over 200 times its size"):
        read(kind, tmp_path, **{setting: name})


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("name", ["a.json", "_rels/.rels"])
@pytest.mark.parametrize("stated", [2, 16 << 20])
def test_a_zip_whose_size_cannot_be_limited_is_refused_unread(tmp_path, method, name, stated):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr(name, bytes(16 << 20))
        archive.getinfo(name).file_size = stated
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"not compressed with Deflate.*unpack the zip"):
            read("coco", tmp_path, annotations="a.zip")
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


def test_a_tar_that_expands_too_much_is_refused_at_the_header(tmp_path):
    member = tarfile.TarInfo("a.jpg")
    member.size = 1 << 32
    (tmp_path / "a.tar").write_bytes(member.tobuf() + bytes(1024))
    with pytest.raises(BadArchive, match="200 times"), open_archive(tmp_path / "a.tar"):
        pass


def test_links_and_paths_that_lead_out_of_an_archive_are_not_listed(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for name in ("../a.jpg", "/b.jpg", "x/../../c.jpg", "..\\d.jpg", "./x/e.jpg"):
            tar.addfile(tarfile.TarInfo(name), io.BytesIO())
        link = tarfile.TarInfo("f.jpg")
        link.type, link.linkname = tarfile.SYMTYPE, "x/e.jpg"
        tar.addfile(link)
    with open_archive(tmp_path / "a.tar") as archive:
        assert archive.names == ["x/e.jpg"]


@pytest.mark.parametrize("merged", [False, True])
def test_a_sheet_that_spans_too_many_cells_is_refused(tmp_path, merged):
    book = openpyxl.Workbook()
    book.active["A1"] = "image"
    if merged:
        book.active.merged_cells.add("B2:XFD1048576")
    else:
        book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"a\.xlsx.*limit is 20,000,000"):
        read("table", tmp_path, path="a.xlsx")


@pytest.mark.parametrize(("cause", "text"), YAMLS.items(), ids=YAMLS)
def test_yaml_is_bounded_wherever_it_is_read(tmp_path, cause, text):
    (tmp_path / "a.yaml").write_text(text)
    (tmp_path / "README.md").write_text(f"---\n{text}\n---\n")
    write_lines(tmp_path / "test.jsonl", {"question": "?"})
    with pytest.raises(InputError, match=rf"a\.yaml, line 1: .*{cause}"):
        find_recipe(tmp_path / "a.yaml").read()
    with pytest.raises(InputError, match=rf"a\.yaml, line 1: .*{cause}"):
        read("yolo", tmp_path, path="a.yaml")
    with pytest.raises(InputError, match=rf"README\.md.*{cause}"):
        read("benchmark", tmp_path, path=".")
    with pytest.raises(InputError, match=rf"setting own.*{cause}"):
        settings_in([f"own={text}"])


def test_aliases_and_nesting_within_the_limits_are_read():
    assert parse_yaml("a: &a {x: 1}\nb: {<<: *a, y: 2}", "t")["b"] == {"x": 1, "y": 2}
    deepest = "[" * 100 + "]" * 100
    assert parse_yaml(deepest, "t") == parse_json(deepest, "t") == json.loads(deepest)


@pytest.mark.parametrize("levels", [101, 100_000])
def test_deep_json_and_xml_are_refused(tmp_path, levels):
    (tmp_path / "a.json").write_text("[" * levels + "]" * levels)
    with pytest.raises(InputError, match=DEEP):
        read("coco", tmp_path, annotations="a.json")
    test_voc.add(tmp_path, "a", test_voc.xml("<a>" * levels, "</a>" * levels))
    test_voc.add(tmp_path, "b", test_voc.xml(test_voc.shape()))
    _, [drop] = read("voc", tmp_path, root=".")
    assert DEEP in drop.example
