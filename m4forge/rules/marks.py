"""Shows a question's boxes: drawn on the images under their letters, or as corners in the text."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image
from pydantic import JsonValue

from m4forge.imaging.outlines import RED, Outline, colour_of, draw_outlines
from m4forge.imaging.views import View
from m4forge.rules.studio import Studio
from m4forge.rules.task import Generator
from m4forge.rules.wording import box_convention_for
from m4forge.schemas.base import digest
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import (
    LETTERS,
    NO_DIFFERENCE,
    NONE_OF_THESE,
    Picture,
    Region,
    Relabelled,
    box_option,
)

Option = Sequence[Region]


class Case(NamedTuple):
    """What one item has to itself, of those that share their options."""

    views: Sequence[View]
    right: int
    """The index of an option, or one past the last for "No difference"."""
    pointers: Sequence[Region] = ()
    """What the question points at, which is drawn in red."""
    regions: Sequence[Region] = ()
    """Any that are not shown."""


class Marked(Generator):
    marks: Literal["drawn", "text"] = "drawn"
    """Whether boxes are drawn on the images, or given by their corners in the text."""

    def pointing_at(self, region: Region) -> str:
        return "the red box" if self.marks == "drawn" else f"the box {region.mark}"

    def boxed(
        self,
        studio: Studio,
        options: Sequence[Option],
        cases: Sequence[Case],
        no_difference: bool = False,
    ) -> list[dict[str, Any]]:
        """Releases the views, and gives `ask` its fields for each case. Options keep this order."""
        closing = [NO_DIFFERENCE] * no_difference
        if self.marks == "text":
            texts = [" and ".join(f"{r.mark} in image {r.image + 1}" for r in o) for o in options]
            offered = list(dict.fromkeys(region for option in options for region in option))
            return [
                {
                    "pictures": pictures,
                    "convention": box_convention_for(pictures[0].size),
                    "regions": [*offered, *case.pointers, *case.regions],
                    "candidates": texts + closing,
                    "answer": (texts + closing)[case.right],
                }
                for case, pictures in zip(
                    cases, _released(studio, [(case, ()) for case in cases]), strict=True
                )
            ]
        versions = [
            (at, lacking, [one for index, one in enumerate(options) if index != left_out])
            for at, case in enumerate(cases)
            for lacking, left_out in self._left_out(case, options).items()
        ]
        rows = [(cases[at], _lettered(kept), cases[at].pointers) for at, _, kept in versions]
        released = _released(studio, [(case, [*lettered, *red]) for case, lettered, red in rows])
        fields: list[dict[str, Any]] = [{"keeps_order": True, "without": {}} for _ in cases]
        for (at, lacking, kept), (case, lettered, _), pictures in zip(
            versions, rows, released, strict=True
        ):
            texts = list(map(box_option, LETTERS[: len(kept)]))
            own: dict[str, Any] = {"regions": (*lettered, *case.pointers, *case.regions)}
            if lacking:
                right = options[case.right]
                texts += [NONE_OF_THESE] * (right not in kept)
                answer = texts[kept.index(right) if right in kept else -1]
                fields[at]["without"][lacking] = Relabelled(
                    images=pictures, candidates=tuple(texts), answer=answer, **own
                )
            else:
                texts += closing
                fields[at] |= own | {"pictures": pictures, "candidates": texts}
                fields[at]["answer"] = texts[case.right]
        return fields

    def _left_out(self, case: Case, options: Sequence[Option]) -> dict[str, int | None]:
        """Beside "None of these", an item offers one box fewer, and so must show one fewer."""
        if not self.unanswerable or len(options) < 3 or case.right == len(options):
            return {"": None}
        secret = [view.edits for view in case.views], case.right
        wrong = (at for at in range(len(options)) if at != case.right)
        left_out = min(wrong, key=lambda at: digest(secret, options[at][-1].box))
        return {"": None, "right": case.right, "wrong": left_out}


def may_fall_back(task: Generator) -> bool:
    """To a question with fewer options, which needs our own words, drawn boxes and no twins."""
    return not (task.wording or task.unanswerable or getattr(task, "marks", "") == "text")


def in_both_images(boxes: Sequence[Box]) -> list[Option]:
    return [
        [Region(name=f"r{at}_{image + 1}", image=image, box=box) for image in (0, 1)]
        for at, box in enumerate(boxes)
    ]


def in_image(boxes: Sequence[Box], image: int) -> list[Option]:
    return [[Region(name=f"r{at}", image=image, box=box)] for at, box in enumerate(boxes)]


def _lettered(options: Sequence[Option]) -> list[Region]:
    return [
        region.model_copy(update={"option": box_option(letter)})
        for letter, option in zip(LETTERS, options, strict=False)
        for region in option
    ]


def _released(
    studio: Studio, rows: Sequence[tuple[Case, Sequence[Region]]]
) -> list[tuple[Picture, ...]]:
    """Each case's views with these regions drawn. What cases share is encoded once."""
    keys = [
        [
            (id(view), tuple(_outline(one) for one in drawn if one.image == at))
            for at, view in enumerate(case.views)
        ]
        for case, drawn in rows
    ]
    views = {id(view): view for case, _ in rows for view in case.views}
    distinct = list(dict.fromkeys(key for row in keys for key in row))
    released = studio.release([_with_outlines(views[view], own) for view, own in distinct])
    pictures = dict(zip(distinct, released, strict=True))
    return [tuple(map(pictures.__getitem__, row)) for row in keys]


def _with_outlines(view: View, outlines: Sequence[Outline]) -> View:
    if not outlines:
        return view
    draw_outlines(image := Image.fromarray(view.pixels), outlines)
    boxes: list[JsonValue] = [[label, *box] for box, label, _ in outlines]
    return view.edited(np.asarray(image), op="marks", boxes=boxes)


def _outline(region: Region) -> Outline:
    letter = region.option[-1] if region.option else ""
    return Outline(region.box, letter, colour_of(letter) if letter else RED)
