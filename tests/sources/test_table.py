import base64
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from m4forge import InputError
from tests.sources.support import encoded, mask, photo, read, reasons, save


@pytest.fixture
def table(tmp_path):
    def write_and_read(text, name="t.csv", **settings):
        (tmp_path / name).write_text(text)
        return read("table", tmp_path, path=name, **settings)

    return write_and_read


def test_columns_are_found_by_name_or_by_mapping(table):
    text = "File Name,Category,ripeness,caption,license,Shop\na.jpg,pear,NA,A pear,,007\n"
    columns = {"image": "file_name", "state": "Ripeness"}
    (sample,), _ = table(text, columns=columns, metadata=["shop"], license="CC0")
    assert (sample.id, sample.category, sample.state) == ("a.jpg", "pear", "NA")
    assert (sample.captions, sample.license) == (("A pear",), "CC0")
    assert (sample.identity, sample.metadata) == (None, {"shop": "007"})


def test_images_are_paths_or_urls_and_never_named_absolutely(table, tmp_path):
    url = "https://host.invalid/c.jpg"
    samples, _ = table(f"image\n.\\x\\a.jpg\n{tmp_path}/photos/b.jpg\n{url}\n", images="photos")
    assert [sample.id for sample in samples] == ["x/a.jpg", "b.jpg", url]
    locations = [str(tmp_path / "photos/x/a.jpg"), str(tmp_path / "photos/b.jpg"), url]
    assert [sample.images[0].location for sample in samples] == locations


def test_json_values_become_labels(table):
    row = {"id": 0, "image": "a.jpg", "identity": 7.0, "caption": ["A", "B"], "tags": ["x"]}
    (sample,), _ = table(json.dumps(row), "t.jsonl", metadata=["tags"])
    assert (sample.id, sample.identity, sample.captions) == ("0", "7", ("A", "B"))
    assert sample.metadata == {"tags": '["x"]'}


def test_an_image_may_be_base64(table):
    data = encoded(photo())
    text = base64.b64encode(data).decode()
    samples, _ = table(f'id,image\n1,{text}\n2,"data:image/png;base64,{text}"\n')
    assert [Path(sample.images[0].location).read_bytes() for sample in samples] == [data, data]


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])
def test_class_labels_are_read_by_their_names(tmp_path, name):
    features = {"state": {"_type": "ClassLabel", "names": ["green", "ripe"]}}
    rows = pa.table({"image": ["a.jpg", "b.jpg", "c.jpg"], "state": [1, 0, -1]})
    rows = rows.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    writer = pq.ParquetWriter if name == "t.parquet" else pa.ipc.new_stream
    with writer(tmp_path / name, rows.schema) as file:
        file.write_table(rows)
    samples, _ = read("table", tmp_path, path=name)
    assert [sample.state for sample in samples] == ["ripe", "green", None]


def test_a_label_typed_two_ways_is_one_label(table):
    samples, _ = table("image,state,identity\na,half ripe,x\nb,Half  Ripe.,X\nc,ripe,x\n")
    assert [sample.state for sample in samples] == ["half ripe", "half ripe", "ripe"]
    assert [sample.identity for sample in samples] == ["x", "X", "x"]


def test_a_row_without_an_image_is_dropped_by_number(table):
    _, (drop,) = table("image,state\na.jpg,ripe\n,ripe\n")
    assert drop == ("missing image", "t.csv, row 3 (the cell is blank)")


def test_embedded_images_are_stored_unchanged_inside_the_workspace(tmp_path):
    data = encoded(photo(), "JPEG")
    rows = [{"image": {"bytes": cell, "path": "../../a.jpg"}} for cell in (data, b"junk")]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "t.parquet")
    (sample,), drops = read("table", tmp_path, path="t.parquet")
    stored = Path(sample.images[0].location)
    assert stored.read_bytes() == data
    assert stored.is_relative_to(tmp_path / "workspace/images")
    assert reasons(drops) == ["corrupt image"]


@pytest.mark.parametrize(
    ("cell", "boxes"),
    [
        ("[[1, 2, 3, 4], [5, 6, 9, 9]]", [(1, 2, 3, 4), (5, 6, 9, 9)]),
        ("1 2 3 4; 5 6 9 9", [(1, 2, 3, 4), (5, 6, 9, 9)]),
        ("(1, 2, 3, 4)", [(1, 2, 3, 4)]),
        ([1, 2, 3, 4], [(1, 2, 3, 4)]),
        ([{"x1": 1, "y1": 2, "x2": 3, "y2": 4}], [(1, 2, 3, 4)]),
        ("[]", []),
        ([], []),
    ],
)
def test_pairs_with_boxes(table, tmp_path, cell, boxes):
    save(tmp_path / "a.png")
    row = {"before": "a.png", "after": "b.png", "boxes": cell}
    (sample,), _ = table(json.dumps(row), "t.jsonl", change="defects")
    assert [image.name for image in sample.images] == ["a.png", "b.png"]
    assert (list(sample.change.boxes), sample.change.label) == (boxes, "defects")


def test_a_pair_whose_change_is_unknown_is_dropped(table, tmp_path):
    save(tmp_path / "a.png")
    save(tmp_path / "m.png", mask((1, 2, 3, 4)))
    labels = ["m.png,", "absent.png,", ",", ",1 2 3", ",-"]
    text = "before,after,mask,boxes\n" + "".join(f"a.png,b.png,{cells}\n" for cells in labels)
    (sample,), drops = table(text)
    assert sample.change.boxes == ((1, 2, 3, 4),)
    assert reasons(drops) == ["malformed box", "malformed box", "missing boxes", "missing mask"]


@pytest.mark.parametrize(
    ("header", "settings", "message"),
    [
        ("imag,state", {}, r"columns: \{image: NAME\}.*Did you mean 'imag'"),
        ("image,ripeness", {"columns": {"state": "ripness"}}, "Did you mean 'ripeness'"),
        ("image,shop", {"metadata": ["shops"]}, "Did you mean 'shop'"),
        ("before,mask", {}, "no column 'after'"),
        ("before,after", {}, "`mask` or a `boxes` column"),
    ],
)
def test_an_absent_column_is_explained(table, header, settings, message):
    with pytest.raises(InputError, match=message):
        table(f"{header}\na,b\n", **settings)
