"""The cases of any benchmark that the audit can read."""

import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from m4forge.audit import benchmark as audited
from m4forge.audit.places import boxes_marked
from m4forge.evaluation.asking.cases import BREAKDOWNS, Case, EvalSet, Pictured, Unaskable
from m4forge.evaluation.run import Benchmark
from m4forge.imaging.pixels import UnreadableImage, decode, open_image, size_of
from m4forge.imaging.png import write_png
from m4forge.schemas.base import digest
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.reasoning import STEP_TYPES, ReasoningPath, Step
from m4forge.schemas.record import IMAGE_MARK, Item, Picture, Region
from m4forge.store.images import ImageStore

_UNSEEN = Picture(file=f"{'0' * 64}.png", size=Size(0, 0), sample="", origin="")
_SENT_AS_THEY_ARE = {"JPEG": "jpg", "PNG": "png"}
_BOX_PLACEHOLDER = re.compile(r"<(?:[A-Z]_)?bbox(?::\d)?>")


def eval_set_of_benchmark(found: audited.Benchmark, scratch: ImageStore) -> EvalSet:
    cases = [
        _case(task, one, scratch) for task, own in found.tasks.items() for one in _unrotated(own)
    ]
    notes = list(found.notes)
    if rotations := sum(map(len, found.tasks.values())) - len(cases):
        notes.append(f"Left out {rotations} rows that rotate another's options. Use --circular.")
    content = digest(
        [
            (t, q.id, q.context, q.text, q.options, q.key)
            for t, own in found.tasks.items()
            for q in own
        ]
    )
    dropped = [drop for own in found.faults.values() for drop in own]
    return EvalSet(Benchmark(name=found.name, content=content), cases, dropped, notes)


def _unrotated(questions: Sequence[audited.Question]) -> list[audited.Question]:
    """VLMEvalKit's circular files repeat a row for each rotation, a million ids apart."""
    wordings = {one.id: (one.text, sorted(one.options)) for one in questions}

    def is_rotation(id: str) -> bool:
        return len(id) > 6 and wordings.get(id[-6:].lstrip("0") or "0") == wordings[id]

    return [one for one in questions if not (one.id.isdecimal() and is_rotation(one.id))]


def _case(task: str, question: audited.Question, scratch: ImageStore) -> Case:
    labels, right = question.labels, question.options[question.key]
    first = [image.file.name if image.file else "" for image in question.images[:1]]
    names = tuple(image.name or "" for image in question.images)
    is_twin = question.twin and right.casefold().startswith("none of")
    return Case(
        task=task,
        id=question.id,
        open=partial(_opened, task, question, scratch),
        names=names,
        group=question.group or digest(first, names[:1] or question.id)[:16],
        split=question.split,
        answerable=labels.get("answerable", str(not is_twin)).casefold() not in ("false", "0"),
        twin=question.twin and question.twin.removesuffix(".0"),
        labels={name: labels[name] for name in BREAKDOWNS if name in labels},
        caption=labels.get("caption"),
        reasoning=_paths_in(labels.get("reasoning_steps", "[]")),
    )


def _opened(
    task: str, question: audited.Question, scratch: ImageStore, with_images: bool
) -> Pictured:
    if any(map(_BOX_PLACEHOLDER.search, (question.text, *question.options))):
        raise Unaskable("has M4Bench's placeholders, such as <A_bbox>, where its boxes should be")
    pictures = [
        _picture(image.file, scratch) if with_images else _UNSEEN for image in question.images
    ]
    options, regions = list(question.options), list[Region]()
    for at, option in enumerate(question.options):
        options[at], own = _with_boxes(option, f"o{at}_", pictures)
        regions += own
    # Options that are pictures read alike, and an Item's must differ: trailing spaces part them.
    options = [text + " " * at * (IMAGE_MARK in text) for at, text in enumerate(options)]
    distinct = [f"{text}." if IMAGE_MARK in text else text for text in options]
    try:
        item = Item(
            task=task,
            question=question.text or question.context,
            context=question.context * bool(question.text),
            options=tuple(distinct),
            answer=distinct[question.key],
            images=tuple(pictures),
            regions=tuple(regions),
            metadata={k: text for k, text in question.labels.items() if k == "reply_format"},
            group_id="",
            source="",
            license="",
        )
    except ValidationError:
        raise Unaskable("has no images or no question, or blank or repeated options") from None
    item = item.model_copy(update={"options": tuple(options), "answer": options[question.key]})
    return Pictured(item, [scratch.path(picture.file) for picture in pictures if with_images])


def _picture(file: Path | None, scratch: ImageStore) -> Picture:
    if file is None:
        raise Unaskable("has an image that was not found (see --images-in)")
    try:
        image, orientation = open_image(data := file.read_bytes())
        size, suffix = Size(*image.size), _SENT_AS_THEY_ARE.get(image.format or "")
        if not suffix or orientation != 1 or image.mode not in ("RGB", "L"):
            pixels = decode(data).pixels
            data, size, suffix = write_png(pixels), size_of(pixels), "png"
    except (OSError, UnreadableImage):
        raise Unaskable("has an image that cannot be read") from None
    return Picture(file=scratch.put(data, suffix), size=size, sample="", origin="")


def _with_boxes(option: str, prefix: str, pictures: Sequence[Picture]) -> tuple[str, list[Region]]:
    """Only boxes that are plainly in pixels can be spelt another way."""
    marked, regions = boxes_marked(option, prefix, len(pictures))
    spelt = marked
    for region in regions:
        spelt = spelt.replace(region.mark, str(list(region.box)))
        frame = Box.whole(pictures[region.image].size) if region.image < len(pictures) else None
        if not (frame and region.box.area and frame.contains(region.box)):
            return option, []
    return (marked, regions) if spelt == option else (option, [])


def _paths_in(written: str) -> list[ReasoningPath]:
    """In MMRB's layout. None if the column is someone else's."""

    def step(own: dict[str, str]) -> Step:
        original, fixed = own["rationale"], own.get("rationale_fix")
        kind = next(
            (one for one in STEP_TYPES if one == own["reasoning type"]), "Logical Reasoning"
        )
        return Step(type=kind, original=original, correction=fixed if fixed != original else None)

    try:
        return [
            ReasoningPath(model="", steps=tuple(map(step, p))) for p in json.loads(written) if p
        ]
    except (LookupError, TypeError, ValueError):
        return []
