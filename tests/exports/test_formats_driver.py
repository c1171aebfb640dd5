"""What all formats share: the dialects, the refusals and the command."""

import json
import shutil
import sys

import pytest

from m4forge import InputError, M4ForgeError
from m4forge.cli import main
from m4forge.exports.dialects import worded
from m4forge.exports.exporting import export
from m4forge.exports.release import Release
from m4forge.rules.wording import box_convention_for
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Region
from tests.exports.releases import row_of_eleven, shared_colours


@pytest.fixture
def colours(tmp_path_factory):
    return shared_colours(tmp_path_factory)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


# Worked out from each model's formula. 5 and 15 of 2000 are ties, which go to the even number.
@pytest.mark.parametrize(
    ("dialect", "first", "second", "scale"),
    [
        ("pixels", "[5, 2, 15, 300]", "[1, 1, 3, 7]", "2000 pixels wide and 300 high"),
        (
            "qwen2vl",
            "<|box_start|>(2,6),(7,1000)<|box_end|>",
            "<|box_start|>(166,125),(500,875)<|box_end|>",
            "to 1000 ",
        ),
        ("internvl2", "<box>[[2, 7, 8, 1000]]</box>", "<box>[[167, 125, 500, 875]]</box>", "1000 "),
        (
            "deepseek-vl2",
            "<|det|>[[2, 6, 7, 999]]<|/det|>",
            "<|det|>[[166, 124, 499, 874]]<|/det|>",
            "to 999 ",
        ),
    ],
)
def test_a_box_is_scaled_by_its_own_image(colours, dialect, first, second, scale):
    item = row_of_eleven(colours).item
    images = [item.images[0].model_copy(update={"size": s}) for s in (Size(2000, 300), Size(6, 8))]
    regions = [
        Region(name="a", image=0, box=Box(5, 2, 15, 300)),
        Region(name="b", image=1, box=Box(1, 1, 3, 7)),
    ]
    item = item.changed(
        images=images,
        regions=regions,
        context=f"{box_convention_for(images[0].size)} Look closely.",
        question="Is <box:a> it?",
        options=("<box:b>", "None"),
    )
    context, question, options = worded(item, dialect)
    assert (question, options) == (f"Is {first} it?", (second, "None"))
    assert scale in context
    assert ("pixels" in context) == (dialect == "pixels")
    assert context.endswith(" Look closely.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"format_name": "vlmeval"}, "Unknown format 'vlmeval'.*vlmevalkit"),
        ({"tasks": ["colors"]}, "no task 'colors'.*colours"),
        ({"split": "val"}, "takes the val split, and draft has only train, test"),
        ({"format_name": "m4bench", "dialect": "qwen2vl"}, "Remove --dialect"),
    ],
)
def test_a_bad_request_writes_nothing(colours, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        export(colours, folder=tmp_path / "out", **{"format_name": "files"} | arguments)
    assert not list(tmp_path.iterdir())


def test_an_earlier_export_is_replaced_whole_unless_it_holds_other_files(colours, tmp_path):
    export(colours, "files", tmp_path)
    report = export(colours, "vlmevalkit", tmp_path)
    assert not (tmp_path / "images").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == list(report.files)

    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"holds 'notes\.txt'"):
        export(colours, "files", tmp_path)
    assert contents(tmp_path) == before


def test_a_file_that_was_added_deep_in_an_export_is_not_lost(colours, tmp_path):
    export(colours, "files", tmp_path)
    (tmp_path / "images" / "mine.png").write_text("mine")
    with pytest.raises(InputError, match=r"holds 'images/mine\.png'"):
        export(colours, "files", tmp_path)


def test_only_a_folder_of_its_own_will_do(colours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    for folder, message in {
        tmp_path / "file": "is a file",
        tmp_path / "file" / "out": "Cannot write",
        tmp_path: "other than the current",
        colours.folder / "out": "is in the release",
    }.items():
        with pytest.raises(InputError, match=message):
            export(colours, "files", folder)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: data.replace(b"IDAT", b"IDAX")]
)
def test_a_damaged_shard_leaves_the_earlier_export(colours, tmp_path, damage):
    copy = Release.at(shutil.copytree(colours.folder, tmp_path / "copy"))
    export(copy, "files", tmp_path / "out")
    [shard] = (copy.folder / "neutral").glob("colours/test-*.parquet")
    shard.write_bytes(damage(shard.read_bytes()))
    before = contents(tmp_path)
    with pytest.raises(M4ForgeError, match=r"missing or damaged.*m4forge verify"):
        export(copy, "files", tmp_path / "out")
    assert contents(tmp_path) == before


def test_the_command_reports_and_exits_by_what_happened(colours, tmp_path, monkeypatch, capsys):
    def run(options, code=0):
        out = ["--out", str(tmp_path / "out")]
        arguments = ["m4forge", "export", str(colours.folder), *out, *options.split()]
        monkeypatch.setattr(sys, "argv", arguments)
        with pytest.raises(SystemExit) as exited:
            main()
        assert exited.value.code == code
        return capsys.readouterr()

    options = "--naming path-named --dialect internvl2 --split train --task colours --json"
    report = json.loads(run(f"--format subtlebench {options}").out)
    assert (report["naming"], report["dialect"]) == ("path-named", "internvl2")
    assert (report["tasks"], report["left_out"][0]["count"]) == ({"colours": 4}, 1)
    assert (tmp_path / "out" / "data" / "train.jsonl").is_file()
    assert "Left out colours: 1 of 5 items" in run("--format subtlebench").out
    assert "can hold none" in run("--format m4bench", code=1).err
    assert "Unknown format" in run("--format nothing", code=2).err
