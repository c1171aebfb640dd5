"""An item as a person types it: plain text, with any boxes written out in the options."""

import re
from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import ValidationError

from m4forge.errors import InputError
from m4forge.review.edits import has_other_key
from m4forge.review.pins import in_order
from m4forge.rules.options import is_catch_all
from m4forge.schemas.base import Model, Problem, digest
from m4forge.schemas.record import LETTERS, NONE_OF_THESE, Item, Region
from m4forge.store.images import ImageStore

_PIECE_OF_A_BOX = re.compile(r"[\[\]]|\d\s*[,;]\s*-?\d")


class Draft(Model):
    question: str
    context: str = ""
    options: tuple[str, ...]
    """A box reads `[x1, y1, x2, y2] in image 1`."""
    key: str
    """A letter."""

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(
            question=item.render(item.question),
            context=item.render(item.context),
            options=tuple(map(item.render, item.options)),
            key=item.letter,
        )

    def with_options(self, changes: Mapping[str, str]) -> Self:
        """By letter. Blank text removes an option, and the key follows its own."""
        if wrong := [letter for letter in changes if letter not in list(LETTERS)]:
            raise InputError(f"'{wrong[0]}' is no option's letter.")
        lettered = dict(zip(LETTERS, self.options, strict=False)) | dict(changes)
        kept = sorted(letter for letter, text in lettered.items() if text.strip())
        if (key := self.key.strip().upper()) not in kept:
            raise InputError(f"The key must be one of the options: {', '.join(kept)}.")
        options = tuple(lettered[letter] for letter in kept)
        return self.model_copy(update={"options": options, "key": LETTERS[kept.index(key)]})


def corrected(before: Item, first: Item, draft: Draft, store: ImageStore) -> Item:
    """The next version of `before`, which is `first` or an edit of that."""
    # An option that an earlier edit removed is still drawn in the images, and may come back.
    labelled = [region for region in first.regions if region.option]
    base = before.changed(regions=tuple(dict.fromkeys([*before.regions, *labelled])))
    _require_shown(draft.options, base)
    if first.shows_its_boxes:
        _require_own_letters(draft.options, first)
    after = finished(draft, base, store, edited_from=first.id)
    if after.id == before.id:
        raise InputError("Nothing was changed. The order of the options is assigned by the build.")
    if after.id == first.id:
        return in_order(first, list(map(after.render, after.options)))
    if set(map(after.render, after.options)) != set(map(before.render, before.options)):
        after = after.changed(options_by="person")
    if has_other_key(before, after):
        # These describe the old answer.
        metadata = {name: text for name, text in after.metadata.items() if name != "caption"}
        after = after.changed(scores={}, metadata=metadata)
    return after


def finished(draft: Draft, base: Item, store: ImageStore, **changes: object) -> Item:
    """`base` with the draft's text, if that passes the checks that every built item passes."""
    # It loads OpenCV, which a reviewer who edits nothing need not wait for.
    from m4forge.audit.items import faults_of_item

    options, key = [option.strip() for option in draft.options], draft.key.strip().upper()
    if not 2 <= len(options) <= len(LETTERS):
        raise InputError(f"An item needs from 2 to {len(LETTERS)} options.")
    if key not in list(LETTERS[: len(options)]):
        raise InputError(f"The key must be a letter from A to {LETTERS[len(options) - 1]}.")
    if not draft.question.strip():
        raise InputError("The question is blank.")

    question = _with_boxes_of(base.question, draft.question.strip(), base)
    context = _with_boxes_of(base.context, draft.context.strip(), base)
    regions = list(base.regions)
    for index, option in enumerate(options):
        options[index], marked = _option_with_boxes(option, base)
        regions += marked
        if option not in map(base.render, base.options):
            _require_whole_boxes(options[index], option, base)
    regions = [
        region
        for region in regions
        if not region.is_an_options or any(map(region.belongs_to, (question, context, *options)))
    ]
    answer = options[LETTERS.index(key)]
    answerable = base.answerable or answer != NONE_OF_THESE
    fields = {
        "question": question,
        "context": context,
        "options": options,
        "candidates": options,
        "answer": answer,
        "regions": regions,
        "answerable": answerable,
        "strategy": None if answerable else base.strategy,
    }
    try:
        _require_inside(regions, base)
        item = base.changed(**fields, **changes)
    except ValidationError as error:
        problem = Problem.of(error).what
        raise InputError(f"The item was not saved: {problem}.") from error
    if faults := faults_of_item(item, store):
        raise InputError(f"The item was not saved, as it has {' and '.join(faults)}.")
    return item


def _with_boxes_of(original: str, typed: str, item: Item) -> str:
    """With marks again for those of the original's boxes that it still has."""
    for region in sorted(item.regions, key=lambda region: original.find(region.mark)):
        typed = typed.replace(item.render(region.mark), region.mark, original.count(region.mark))
    return typed


def _option_with_boxes(typed: str, item: Item) -> tuple[str, list[Region]]:
    """With marks for its boxes, and their regions unless the item has this option already."""
    from m4forge.audit.places import boxes_marked

    if own := next((one for one in item.options if item.render(one).strip() == typed), None):
        return own, []
    prefix = f"o{digest(typed)[:8]}_"
    option, regions = boxes_marked(typed, prefix, len(item.images))
    images = {region.image for region in item.regions if region.is_an_options}
    if regions or len(images) != 1:
        return option, regions
    # A box that names no image lies in the one that has all the others.
    option, regions = boxes_marked(typed, prefix, 1)
    return option, [region.model_copy(update={"image": min(images)}) for region in regions]


def _require_whole_boxes(marked: str, typed: str, item: Item) -> None:
    """Among options that are boxes, what is left of one would pass for words."""
    has_boxes = any(region.mark in option for region in item.regions for option in item.options)
    if has_boxes and _PIECE_OF_A_BOX.search(marked):
        raise InputError(
            f"The option '{typed}' has a box that cannot be read. Write each as "
            "[x1, y1, x2, y2] in image 1."
        )


def _require_shown(options: Sequence[str], item: Item) -> None:
    """Where options are the labels of patches, points or images, no edit can draw another."""
    labels = dict.fromkeys([*(r.option for r in item.regions if r.option), *item.option_images])
    known = {*labels, *map(item.render, item.options)}
    for option in map(str.strip, options):
        if labels and option and option not in known and not is_catch_all(option):
            raise InputError(
                f"The option '{option}' names nothing that this item offers. Choose from "
                f"{', '.join(labels)} and '{NONE_OF_THESE}'."
            )


def _require_own_letters(options: Sequence[str], item: Item) -> None:
    """With "A. Box B", a reply of "B" could mean either."""
    labels = list(dict.fromkeys(str(region.option) for _, region in item.option_regions()))
    if [option.strip() for option in options[: len(labels)]] != labels:
        raise InputError(
            f"The boxes are drawn in the images, so the options must begin {', '.join(labels)}. "
            "If one of them is at fault, reject the item."
        )


def _require_inside(regions: list[Region], item: Item) -> None:
    for region in regions:
        x1, y1, x2, y2 = region.box
        if region.image >= len(item.images):
            raise InputError(f"There is no image {region.image + 1}.")
        width, height = item.images[region.image].size
        if not (0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height):
            raise InputError(
                f"The box {list(region.box)} is empty or outside image {region.image + 1}, which "
                f"is {width} x {height}."
            )
