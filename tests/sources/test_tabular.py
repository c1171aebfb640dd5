import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from m4forge import InputError
from m4forge.sources.tables.tabular import cell_text, read_table

CLEAN = 'image,state\na.jpg,None\nb.jpg,NA\nc.jpg,007\nd.jpg,"mûr, très"\n'
ROWS = [("a.jpg", "None"), ("b.jpg", "NA"), ("c.jpg", "007"), ("d.jpg", "mûr, très")]
RECORDS = [{"image": image, "state": state} for image, state in ROWS]
JSON_LINES = "\n".join(map(json.dumps, RECORDS))


def contents(path, **options):
    table = read_table(path, ("image", "state"), **options)
    columns = table.require("image"), table.require("state")
    return [tuple(cell_text(row.cells.get(column)) for column in columns) for row in table.rows]


def delimited(delimiter):
    return "".join(f"{image}{delimiter}{state}\n" for image, state in [("image", "state"), *ROWS])


SAVED = {
    "clean.csv": CLEAN.encode(),
    "semicolons.csv": delimited(";").encode(),
    "tabs.tsv": delimited("\t").encode(),
    "tabs.txt": delimited("\t").encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode(),
    "old-mac.csv": CLEAN.replace("\n", "\r").encode(),
    "header-case.csv": CLEAN.replace("image,state", " IMAGE , State").encode(),
    "blank-rows.csv": CLEAN.replace("\n", "\n\n,\n").encode(),
    "title.csv": f"Fruit, by state, 2024\n\n{delimited(';')}".encode(),
    "hint.csv": f"sep=;\n{delimited(';')}".encode(),
    "joined.csv": CLEAN.replace("c.jpg", "image,state\nc.jpg").encode(),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"version": 1, "rows": RECORDS}).encode(),
    "lines.jsonl": JSON_LINES.replace("\n", "\n\n").encode("utf-8-sig"),
    "lines.json": JSON_LINES.encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert contents(tmp_path / name) == ROWS


def test_a_workbook_reads_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on", "the", "photos"])
    sheet = book.create_sheet("Labels")
    for row in [["Fruit"], [], ["Image", "State"], ["a.jpg", 7], ["b.jpg", "ripe"], ["c.jpg"]]:
        sheet.append(row)
    sheet["B4"].number_format = "000"
    sheet.merge_cells("B5:B6")
    book.save(tmp_path / "t.xlsx")

    assert contents(tmp_path / "t.xlsx") == [("a.jpg", "007"), ("b.jpg", "ripe"), ("c.jpg", "ripe")]
    with pytest.raises(InputError, match="Did you mean 'Labels'"):
        contents(tmp_path / "t.xlsx", sheet="label")


def test_structured_and_huge_cells_are_kept(tmp_path):
    record = {"options": ["a", "b"], "image": "A" * 500_000}
    pq.write_table(pa.Table.from_pylist([record]), tmp_path / "t.parquet")
    (tmp_path / "t.jsonl").write_text(json.dumps(record))
    (tmp_path / "t.tsv").write_text(f"index\timage\n1\t{record['image']}\n")

    assert list(read_table(tmp_path / "t.parquet").rows) == [(1, record)]
    assert list(read_table(tmp_path / "t.jsonl").rows) == [(1, record)]
    assert next(read_table(tmp_path / "t.tsv").rows).cells["image"] == record["image"]


def test_rows_are_numbered_as_an_editor_shows_them(tmp_path):
    (tmp_path / "t.csv").write_text('Title\nimage,state\n\na,"two\nlines"\nb,c\n')
    assert [row.number for row in read_table(tmp_path / "t.csv").rows] == [4, 6]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b'image,state\na,"open\nb,c\n', "row 2 has a stray quote"),
        ("t.csv", b"image,state\na,b\nc,d,e\n", "row 3 has more cells"),
        ("t.csv", b"image,state,state\n", "2 columns 'state'"),
        ("t.csv", b"image,stage\n", "Did you mean 'stage'"),
        ("t.csv", "image,state\na,спелый".encode("cp1251"), "Save it as UTF-8"),
        ("t.jsonl", b'{"image": 1}\n\n{"image"\n', "line 3"),
        ("t.json", b"[]", "is empty"),
        ("t.json", b"[1]", "row 1 is not a JSON object"),
        ("t.json", b'{"images": [{}], "annotations": [{}]}', "kind: coco"),
        ("t.parquet", b"text", "not a readable Parquet"),
        ("t.xlsx", b"text", "not a readable xlsx"),
        ("t.xls", b"text", "Save it as xlsx"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        contents(tmp_path / name)
    assert name in str(caught.value)
