"""Reads each export back as its consumer would."""

import ast
import base64
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

import pandas as pd
import pytest

from m4forge.exports.dialects import Dialect, Wording, worded
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.exporting import export
from m4forge.exports.format import FORMATS
from m4forge.exports.formats import vlmevalkit
from m4forge.exports.images_first import after_images
from m4forge.schemas.record import LETTERS
from m4forge.schemas.row import NAMINGS
from tests.exports.releases import (
    AWKWARD_ANSWER,
    AWKWARD_OPTIONS,
    colour_of,
    colours_shown,
    draft_of,
    row_of_eleven,
    shared_colours,
    with_items,
)


class Seen(NamedTuple):
    text: str
    options: list[str]
    right: str
    names: list[str]
    files: list[bytes]


def json_lines(path):
    with path.open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def on_disk(folder, paths):
    return [path.partition("/")[2] for path in paths], [(folder / p).read_bytes() for p in paths]


def lettered(text, options, letter, names, files):
    return Seen(text, list(options), options[LETTERS.index(letter)], names, files)


def read_files(folder):
    return {
        line["id"]: lettered(
            line["context"] + line["question"],
            line["options"],
            line["answer"],
            *on_disk(folder, line["images"]),
        )
        for line in json_lines(folder / "questions.jsonl")
    }


def read_mmiu(folder):
    return {
        entry["id"]: lettered(
            entry["context"] + entry["question"],
            re.split(r"(?:^|\n)[A-Z]: ", entry["options"])[1:],
            entry["output"],
            *on_disk(folder, entry["input_image_path"]),
        )
        for entry in json.loads((folder / "all.json").read_text("ascii"))
    }


def muirbench_rows(folder):
    import datasets

    loaded = datasets.load_dataset(str(folder), split="test", cache_dir=folder.parent / "cache")
    assert loaded.features["image_list"] == datasets.List(datasets.Image())
    return loaded.data.to_pylist()


def read_muirbench(folder):
    return {
        row["idx"]: lettered(
            row["question"],
            row["options"],
            row["answer"],
            [image["path"] for image in row["image_list"]],
            [image["bytes"] for image in row["image_list"]],
        )
        for row in muirbench_rows(folder)
    }


def read_subtlebench(folder):
    return {
        line["source_id"]: Seen(
            line["question"],
            [line["answer"], *line["distractors"]],
            line["answer"],
            *on_disk(folder, [line["image_1"], line["image_2"]]),
        )
        for line in json_lines(folder / "data" / "test.jsonl")
    }


def tsv_lines(path):
    """With pandas' defaults, and each rotation with the images of the row that it names."""
    lines = pd.read_csv(path, sep="\t").to_dict("records")
    images = {str(line["index"]): line["image"] for line in lines}
    assert len(images) == len(lines)
    for line in lines:
        cell = images.get(str(line["image"]), line["image"])
        options = [line[letter] for letter in LETTERS if not pd.isna(line.get(letter))]
        line["seen"] = lettered(
            f"{line['hint']}{line['question']}",
            [option.removesuffix("\xa0") for option in options],
            line["answer"],
            [path.partition("/")[2] for path in ast.literal_eval(line["image_path"])],
            list(map(base64.b64decode, ast.literal_eval(cell))),
        )
    return lines


def plain_tables(folder):
    return sorted(set(folder.glob("*.tsv")) - set(folder.glob("*_circular.tsv")))


def read_vlmevalkit(folder):
    return {line["id"]: line["seen"] for path in plain_tables(folder) for line in tsv_lines(path)}


READERS = {
    "files": read_files,
    "vlmevalkit": read_vlmevalkit,
    "mmiu": read_mmiu,
    "muirbench": read_muirbench,
    "subtlebench": read_subtlebench,
}


@pytest.fixture
def colours(tmp_path_factory):
    return shared_colours(tmp_path_factory)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def twins(twinned):
    """Each a twin, its original and an item without one, of two tasks."""
    release, rows = draft_of(twinned), []
    for task in ("state_comparison", "spatial_perception"):
        own = release.tasks[task]
        twin = next(row.item for row in own if not row.item.answerable)
        single = next(row.item for row in own if not row.item.counterpart_id)
        rows += [row for row in own if row.item.id in (twin.id, twin.counterpart_id, single.id)]
    return replace(release, rows=rows)


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("format", ["files", "vlmevalkit", "mmiu", "muirbench"])
def test_eleven_images_keep_their_order_options_and_key(colours, out, format, naming):
    assert not export(colours, format, out, naming).left_out
    row = row_of_eleven(colours)
    seen = READERS[format](out)[row.item.id]
    assert list(map(colour_of, seen.files)) == colours_shown(row)
    assert seen.names == list(row.names[naming])
    assert seen.options == list(row.item.options)
    assert sorted(seen.options) == sorted(AWKWARD_OPTIONS)
    assert seen.right == AWKWARD_ANSWER
    assert seen.text.count("<image>") == (11 if format in ("files", "muirbench") else 0)


@pytest.mark.parametrize("naming", NAMINGS)
def test_subtlebench_names_the_eleven_and_keeps_the_pairs(colours, out, naming):
    [left_out] = export(colours, "subtlebench", out, naming).left_out
    assert str(left_out) == "colours: 1 of 5 items (does not have 2 images)"
    assert "does not have 2 images" in (out / "README.md").read_text("utf-8")
    pairs = [r for r in colours.rows if r.item.split == "test" and len(r.item.images) == 2]
    seen = read_subtlebench(out)
    assert list(seen) == [row.item.id for row in pairs]
    for row, one in zip(pairs, seen.values(), strict=True):
        assert (one.right, sorted(one.options)) == (row.item.answer, sorted(row.item.options))
        assert one.names == list(row.names[naming])


@pytest.mark.parametrize("dialect", get_args(Dialect))
@pytest.mark.parametrize("format", READERS)
def test_boxes_context_and_bytes_arrive_in_every_dialect(twins, out, format, dialect):
    export(twins, format, out, dialect=dialect)
    seen, images = READERS[format](out), EmbeddedImages(twins)
    assert len(seen) == len(twins.rows) == 6
    for row in twins.rows:
        one, (context, question, options) = seen[row.item.id], worded(row.item, dialect)
        assert sorted(one.options) == sorted(options)
        assert one.right == options[LETTERS.index(row.item.letter)]
        assert context in one.text
        assert question.splitlines()[-1] in one.text
        assert one.files == images.of(row)


@pytest.mark.parametrize(
    ("format", "changes", "reason"),
    [
        ("subtlebench", {"options": tuple("abcdef"), "answer": "f"}, "has over 5 options"),
        ("vlmevalkit", {"options": tuple(LETTERS), "answer": "Z"}, "has an option Z"),
        ("mmiu", {"options": ("x\nB: y", "z"), "answer": "z"}, "reads as another option"),
        ("muirbench", {"question": "<image> and?"}, "more or fewer image marks"),
    ],
)
def test_what_a_reader_would_misread_is_left_out(twins, out, format, changes, reason):
    release = with_items(twins, changes, {})
    [left_out] = export(release, format, out).left_out
    assert reason in left_out.reason
    assert list(READERS[format](out)) == [release.rows[1].item.id]


def test_files_has_every_split_and_the_releases_columns(colours, twinned, twins, out):
    export(colours, "files", out)
    lines = json_lines(out / "questions.jsonl")
    assert [line["split"] for line in lines] == ["train"] * 5 + ["test"] * 5
    assert all(path.is_file() for path in (out / "images").iterdir())

    export(twins, "files", out, "path-named")
    released = {row["id"]: row for row in twinned.rows("spatial_perception", "path-named")}
    for line in json_lines(out / "questions.jsonl")[3:]:
        row = released[line["id"]]
        paths = [f"images/{image['path']}" for image in row["images"]]
        assert line == row | {"images": paths, "split": "test"}


def test_metadata_fills_the_fields_of_each_layout(twins, out):
    known = {"caption": "It opened.", "domain": "natural", "category": "state"}
    release = with_items(twins, {"metadata": known | {"relationship": "../2D spatial"}}, {})

    export(release, "subtlebench", out)
    first, second = json_lines(out / "data" / "test.jsonl")
    assert first.items() >= (known | {"has_caption": True}).items()
    assert (second["has_caption"], second["category"]) == (False, "state_comparison")

    export(release, "mmiu", out)
    first, second = json.loads((out / "all.json").read_text())
    assert first["relationship"] == "../2D spatial"
    assert first["context"].endswith(first["options"])
    folders = [Path(entry["input_image_path"][0]).parent.name for entry in (first, second)]
    assert folders == ["2d_spatial", "images"]


@pytest.mark.parametrize(
    ("context", "question", "images", "expected"),
    [
        ("", "<image>\nWhat?", 1, ("", "What?")),
        (
            "",
            "Image 1: <image>\nImage 2: <image>\nSame?",
            2,
            ("", "The 2 images are numbered from 1 in the order shown. Same?"),
        ),
        ("See <image>.", "Is <image> later?", 2, ("See (image 1).", "Is (image 2) later?")),
    ],
)
def test_text_makes_sense_after_the_images(context, question, images, expected):
    assert after_images(Wording(context, question, ("a", "b")), images)[:2] == expected


def test_circular_rows_put_the_key_under_every_letter(colours, out):
    export(colours, "vlmevalkit", out)
    row = row_of_eleven(colours)
    lines = tsv_lines(out / "palette_draft_neutral_circular.tsv")
    own = [line for line in lines if line["id"] == row.item.id]
    assert sorted(line["answer"] for line in own) == list("ABCDEFG")
    base, options = own[0]["index"], list(row.item.options)
    for turn, line in enumerate(own):
        assert (line["index"], line["g_index"]) == (base + turn * 1_000_000, base)
        assert line["seen"].options == options[turn:] + options[:turn]
        assert line["seen"].right == AWKWARD_ANSWER
        assert list(map(colour_of, line["seen"].files)) == colours_shown(row)
        assert (len(line["image"]) > 64) == (turn == 0)


def test_no_option_is_lost_or_coerced_by_pandas(twins, out):
    from pandas._libs.parsers import STR_NA_VALUES

    others = ["01", "1.50", "1e3", "1e 3", "+2", ".5", " 7 ", "true", "FALSE", "inf", "-Infinity"]
    for texts in (sorted(STR_NA_VALUES - {""}), [*others, "none", "a\rb", "1,000"]):
        # With one row, every column is uniform.
        release = with_items(twins, {"options": texts, "answer": texts[0], "context": "NA"})
        export(release, "vlmevalkit", out)
        [seen] = read_vlmevalkit(out).values()
        assert seen.options == texts
        assert seen.text.startswith("NA")
    assert '\t"none"\t' in plain_tables(out)[0].read_text("utf-8")


def test_vlmevalkit_paths_are_lossless_and_change_with_the_pixels(twins, out):
    def paths(release):
        export(release, "vlmevalkit", out)
        return ast.literal_eval(tsv_lines(*plain_tables(out))[0]["image_path"])

    first, other = twins.rows[0], twins.rows[-1]
    before = paths(replace(twins, rows=[first]))
    after = paths(replace(twins, rows=[other.model_copy(update={"names": first.names})]))
    assert before == paths(replace(twins, rows=[first]))
    assert set(before).isdisjoint(after)
    expected = [name.replace(".jpg", ".png") for name in first.names["neutral"]]
    assert [Path(path).name for path in after] == expected != list(first.names["neutral"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("My MMBench/../LEGO", "my_m_mbench_lego_draft_qwen2vl_neutral"),
        ("Circular OpenEnded", "c_ircular_o_penended_draft_qwen2vl_neutral"),
        ("颜色", "draft_qwen2vl_neutral"),
    ],
)
def test_a_datasets_name_never_changes_its_scoring(colours, out, name, expected):
    renamed = replace(colours, manifest=colours.manifest.model_copy(update={"name": name}))
    export(renamed, "vlmevalkit", out, dialect="qwen2vl")
    assert {path.stem for path in out.glob("*.tsv")} == {expected, f"{expected}_circular"}


def test_large_tables_come_in_parts_that_stand_alone(colours, out, monkeypatch):
    export(colours, "vlmevalkit", out)
    whole = read_vlmevalkit(out)
    limit = max(path.stat().st_size for path in out.glob("*.tsv")) - 1
    monkeypatch.setattr(vlmevalkit, "_MOST_BYTES", limit)
    export(colours, "vlmevalkit", out)
    assert [path.stem[-5:] for path in plain_tables(out)] == ["part1", "part2"]
    assert read_vlmevalkit(out) == whole
    for path in out.glob("*.tsv"):
        assert path.stat().st_size <= limit
        assert all(line["seen"].files == whole[line["id"]].files for line in tsv_lines(path))
        assert path.stem in (out / "README.md").read_text("utf-8")


def test_muirbench_links_twins_that_are_both_there(twins, out):
    export(twins, "muirbench", out)
    links = {row["idx"]: row["counterpart_idx"] for row in muirbench_rows(out)}
    linked = [id for id, other in links.items() if other]
    assert len(linked) == 4
    assert all(links[links[id]] == id for id in linked)

    lone = replace(twins, rows=[row for row in twins.rows if row.item.id == linked[0]])
    export(lone, "muirbench", out)
    assert [row["counterpart_idx"] for row in muirbench_rows(out)] == [None]


@pytest.mark.parametrize("marked", [True, False])
def test_muirbench_puts_an_options_image_in_the_option(colours, out, marked):
    row = row_of_eleven(colours)
    changes = {
        "question": row.item.question if marked else "Which comes next?",
        "options": ("Image 11", "None of these", "Image 9", "Image 10"),
        "answer": "Image 9",
        "option_images": {"Image 9": 8, "Image 10": 9, "Image 11": 10},
    }
    export(with_items(replace(colours, rows=[row]), changes), "muirbench", out)
    [seen] = read_muirbench(out).values()
    assert seen.options == ["<image>", "None of these", "<image>", "<image>"]
    assert seen.text.count("<image>") == 8
    order = [*range(8), 10, 8, 9]
    assert list(map(colour_of, seen.files)) == [colours_shown(row)[at] for at in order]
    assert seen.names == [row.names["neutral"][at] for at in order]
    assert muirbench_rows(out)[0]["answer"] == "C"


@pytest.mark.parametrize("format", sorted(FORMATS.all().keys() - {"metadata", "m4bench"}))
def test_every_item_is_written_or_counted(colours, out, run, format):
    report = run("export", colours.folder, "--format", format, "--out", out, "--json")
    omitted = [*(one["count"] for one in report["left_out"]), *report["other_splits"].values()]
    assert report["tasks"]["colours"] + sum(omitted) == len(colours.rows)
    assert (" split: 5 items" in (out / "README.md").read_text("utf-8")) == (format != "files")


def test_the_state_items_that_m4bench_cannot_show_are_counted(twinned, out, run):
    said = run("export", draft_of(twinned).folder, "--format", "m4bench", "--out", out)
    for task in ("state_comparison", "state_invariance"):
        items = twinned.items(task).values()
        count = sum(len(item.options) > 2 for item in items)
        assert f"Left out {task}: {count} of {len(items)} items (has over 2 options" in said


def test_vlmevalkit_reads_a_formula_as_it_is_and_the_readme_says_so(colours, out):
    export(colours, "vlmevalkit", out)
    [table] = plain_tables(out)
    assert "=1+1" in pd.read_csv(table, sep="\t").to_numpy()
    assert "not for a spreadsheet" in (out / "README.md").read_text("utf-8")
