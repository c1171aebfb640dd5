"""Works out what a table's rows are, and which of its columns annotate them."""

from typing import NamedTuple

from m4forge.sources.tables.columns import COMMON_FIELDS, Columns, image_columns, unmapped
from m4forge.sources.tables.tabular import Table

_PAIR_FIELDS = ("before", "after", "mask", "boxes")
_LABELS = {"identity", "category", "state", "emotion", "action", "caption"}

_Names = dict[str, tuple[str, ...]]
"""Each field, with the other names under which it is found."""

_OF_ANY: _Names = {
    "score": (),
    "sketch": (),
    "forged": (),
    "statement": ("statements",),
    "points": (),
    "cuboids": (),
    "pose": ("poses",),
    "intrinsics": (),
    "depth": ("depths",),
}
_OF_SEVERAL: _Names = {
    "ordered": (),
    "relation": (),
    "texts": ("text",),
    "times": ("time",),
    "spans": ("span",),
    "tracks": ("track",),
}
# Read only beside the field that they complete.
_COMPANIONS: dict[str, _Names] = {
    "sequence": {"order": ()},
    "statement": {"truth": ("label",)},
    "spans": {"start": (), "end": ()},
    "tracks": {"description": ()},
}
LISTS = {"statement", "spans", "points", "tracks", "cuboids"}
"""The fields for which a table may repeat its images, with one entry a row."""


class Fields(NamedTuple):
    single: dict[str, str]
    """The column of each field but the images."""
    images: tuple[str, ...]
    several: bool
    """Whether a cell may list several images."""

    @property
    def all(self) -> set[str]:
        return {*self.single.values(), *self.images}


def fields_of(table: Table, columns: Columns) -> Fields:
    single = columns.found_in(table, ("image", *COMMON_FIELDS, *_PAIR_FIELDS))
    paired = not columns.image and not single.keys().isdisjoint(("before", "after"))
    if columns.images or not (paired or "image" in single):
        images = columns.found(table, "images") or image_columns(table, single.values())
        if not images:
            raise unmapped(table, "image")
        several, labelled = True, False
    elif paired:
        images = tuple(_required(table, single, field) for field in ("before", "after"))
        several, labelled = False, not single.keys().isdisjoint(("mask", "boxes"))
    else:
        images = (single["image"],)
        several, labelled = False, not single.keys().isdisjoint(_LABELS)

    marks: tuple[str, ...] = ("mask", "boxes") if paired and not several else ()
    if columns.boxes and not columns.mask:
        marks = marks[1:]
    single = {field: single[field] for field in (*COMMON_FIELDS, *marks) if field in single}

    def add(names: _Names, only_if_mapped: bool = False) -> None:
        for field, others in names.items():
            mapped = getattr(columns, field)
            found = columns.found(table, field, *others) if mapped or not only_if_mapped else ()
            if found and (mapped or found[0] not in (*single.values(), *images)):
                single[field] = found[0]

    # A table of labelled images may well have a `score` or a `sequence` that means something else.
    add({"sequence": ()}, only_if_mapped=labelled or len(images) > 1 or several)
    one_image = len(images) == 1 and not several and "sequence" not in single
    labelled = labelled and "sequence" not in single
    add(_OF_ANY, only_if_mapped=labelled)
    add(_OF_SEVERAL, only_if_mapped=labelled or one_image)
    for field in filter(single.__contains__, _COMPANIONS):
        add(_COMPANIONS[field])
    if paired and not several and single.keys() <= set(COMMON_FIELDS):
        why = " Pairs need a `mask` or a `boxes` column, or one such as `relation`."
        raise unmapped(table, "mask", why)
    return Fields(single, images, several)


def _required(table: Table, found: dict[str, str], field: str) -> str:
    if field not in found:
        raise unmapped(table, field)
    return found[field]
