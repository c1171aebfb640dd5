import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from m4forge.exports.dialects import Wording
from m4forge.exports.format import FORMATS, Format, Selection
from m4forge.exports.images_first import after_images, with_context
from m4forge.exports.json_files import write_json_list
from m4forge.rules.pools import grouped
from m4forge.rules.wording import with_box_convention
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.record import LETTERS, Item, Region
from m4forge.schemas.row import Row

_Fields = dict[str, object]

_MOST_BOX_OPTIONS = 4
_PLACEHOLDER = re.compile(r"<([A-Z]_bbox(:\d+)?|bbox:\d+)>")
# True in every dialect: the evaluator picks one by the model, long after this is written.
_CONVENTION = "A box is given by its top left and bottom right corners."
_VISUAL_PROMPT = "The object in question is at <bbox:1> in image 1 and at <bbox:2> in image 2."


class _Misread(Exception):
    """Why the evaluator would not show an item as it is."""


@FORMATS.register("m4bench")
class M4Bench(Format):
    """The `instruction.json` tree that M4Bench's evaluator reads."""

    takes_dialects = False

    def objection(self, row: Row, manifest: Manifest) -> str | None:
        try:
            _entry(row.item, manifest)
        except _Misread as reason:
            return str(reason)
        return None

    def write(self, selection: Selection, folder: Path) -> str:
        entries: dict[_Sheet, list[_Fields]] = {}
        for row in selection.rows:
            sheet, fields = _entry(row.item, selection.manifest)
            images = selection.save_images(row, folder, "dataset/images")
            entries.setdefault(sheet, []).append({**fields, "images": images})
        for sheet, own in entries.items():
            write_json_list(folder / "dataset" / sheet.path, own)
        tasks = ",".join(task for sheet in entries for task in sheet.tasks)
        return (
            "Put `dataset/` in a checkout of M4Bench, in the place of its own, and run there:\n\n"
            f"```sh\npython main.py --model_name Qwen2-VL-2B-Instruct --task_list {tasks}\n```\n\n"
            "The evaluator spells the boxes in the dialect of the model that it runs."
        )


def _state_fields(item: Item, wording: Wording) -> _Fields:
    if len(item.options) > 2:
        raise _Misread("has over 2 options, and the evaluator shows 2")
    if item.option_regions():
        raise _Misread("has boxes in a state task")
    return {"question": with_context(wording), "options": wording.options}


def _difference_fields(item: Item, wording: Wording) -> _Fields:
    fields = _box_task_fields(item, wording, lambda letter, _: f"<{letter}_bbox>")
    for letter, regions in _regions_by_letter(item, wording).items():
        # The evaluator scales one box by the left image's size, and then by the right one's.
        if [(one.image, one.box) for one in regions] != [(0, regions[0].box), (1, regions[0].box)]:
            raise _Misread("has an option that is not one box in both images")
        fields[f"{letter}_bbox"] = regions[0].box._asdict()
    return fields


def _part_fields(item: Item, wording: Wording) -> _Fields:
    fields = _box_task_fields(item, wording, lambda letter, one: f"<{letter}_bbox:{one.image + 1}>")
    for letter, regions in _regions_by_letter(item, wording).items():
        if len({region.image for region in regions}) < len(regions):
            raise _Misread("has an option with two boxes in one image")
        fields[f"{letter}_bbox"] = _by_placeholder(regions)
    objects = [region for region in item.regions if region.role == "object"]
    if sorted(region.image for region in objects) != [0, 1]:
        raise _Misread("lacks the whole object's box in each image, for the visual prompt")
    return fields | {
        "question": f"{with_context(wording)} {_VISUAL_PROMPT}",
        "question_without_prompt": with_context(wording),
        "question_bbox": _by_placeholder(objects),
    }


def _box_task_fields(
    item: Item, wording: Wording, placeholder: Callable[[str, Region], str]
) -> _Fields:
    if len(item.options) > _MOST_BOX_OPTIONS:
        raise _Misread(f"has over {_MOST_BOX_OPTIONS} options")
    options = dict(zip(LETTERS, wording.options, strict=False))
    for letter, region in item.option_regions():
        options[letter] = options[letter].replace(region.mark, placeholder(letter, region))
    return {
        "question": with_context(wording),
        "options": list(options.values()),
        "left_image_size": item.images[0].size._asdict(),
        "right_image_size": item.images[1].size._asdict(),
    }


def _regions_by_letter(item: Item, wording: Wording) -> dict[str, list[Region]]:
    """Of the options that have some, in the order of their text."""
    if any(region.option for region in item.regions):
        drawn = grouped(item.option_regions(), lambda pair: pair[0])
        return {letter: [region for _, region in own] for letter, own in drawn.items()}
    regions = {region.mark: region for region in item.regions}
    marks = re.compile("|".join(map(re.escape, regions)) or "(?!)")
    return {
        letter: [regions[mark] for mark in found]
        for letter, option in zip(LETTERS, wording.options, strict=False)
        if (found := marks.findall(option))
    }


def _by_placeholder(regions: list[Region]) -> _Fields:
    return {f"<bbox:{region.image + 1}>": region.box._asdict() for region in regions}


class _Sheet(NamedTuple):
    """One of the evaluator's files."""

    path: str
    tasks: tuple[str, ...]
    fields: Callable[[Item, Wording], _Fields]


def _state_sheet(task: str) -> _Sheet:
    return _Sheet(f"{task}/instruction.json", (task,), _state_fields)


def _difference_sheet(stem: str, kind: str) -> _Sheet:
    path = f"Detailed_Difference/instruction_{stem}_images.json"
    return _Sheet(path, (f"Detailed_Difference_{kind}_Images",), _difference_fields)


def _part_sheet(task: str) -> _Sheet:
    variants = (f"{task}_With_Visual_Prompt", f"{task}_WithOut_Visual_Prompt")
    return _Sheet(f"{task}/instruction.json", variants, _part_fields)


_SHEETS = {
    "state_comparison": _state_sheet("Object_States"),
    "state_invariance": _state_sheet("State_Invariance"),
    "detailed_difference": _difference_sheet("generated", "Generated"),
    "spatial_perception": _part_sheet("Spatial_Perception"),
    "instance_comparison": _part_sheet("Instance_Comparison"),
}
_REAL_PAIRS = _difference_sheet("nature", "Natural")


def _sheet_of(item: Item, manifest: Manifest) -> _Sheet:
    rule = next((entry.task for entry in manifest.tasks if entry.name == item.task), None)
    if rule not in _SHEETS:
        raise _Misread("is not one of M4Bench's tasks")
    # Not by their origins, as both images may come from the later one.
    if rule == "detailed_difference" and item.images[0].folders[-1:] in (("before",), ("after",)):
        return _REAL_PAIRS
    return _SHEETS[rule]


def _entry(item: Item, manifest: Manifest) -> tuple[_Sheet, _Fields]:
    sheet = _sheet_of(item, manifest)
    if len(item.images) != 2:
        raise _Misread("does not have 2 images")
    asked = item.context + item.question
    if any(region.mark in asked for region in item.regions):
        raise _Misread("has a box in its question")
    if any(map(_PLACEHOLDER.search, (asked, *item.options))):
        raise _Misread("has text that the evaluator takes for a box")
    context = with_box_convention(item.context, _CONVENTION)
    wording = after_images(Wording(context, item.question, item.options), len(item.images))
    fields = {"id": item.id, "task": item.task, **sheet.fields(item, wording)}
    return sheet, fields | {"answer": item.letter}
