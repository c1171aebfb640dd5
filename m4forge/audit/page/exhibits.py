"""One question made ready to show: its pictures, their boxes, and what could not be drawn."""

from collections.abc import Iterator
from dataclasses import dataclass

from m4forge.audit.benchmark import Place, Question
from m4forge.audit.page.overlays import Overlay, overlay_of
from m4forge.audit.page.thumbnails import Thumbnail, thumbnail_of
from m4forge.audit.page.wording import counted, letter
from m4forge.schemas.geometry import Box, Size

MOST_FIGURES = 16

_SCHEMATIC_MARGIN = 1.08


@dataclass(frozen=True)
class Figure:
    number: int
    name: str | None
    thumbnail: Thumbnail | None
    unreadable: bool
    """There is a file, but it gave no picture."""
    overlay: Overlay | None
    """Without a thumbnail it is a schematic; None if there are no boxes either."""
    options: list[int]
    """The options that are this whole image."""


@dataclass(frozen=True)
class Exhibit:
    question: Question
    figures: list[Figure]
    remarks: list[str]


def exhibit_of(question: Question, side: int) -> Exhibit:
    figures = {index: _figure(question, index, side) for index in _images_to_show(question)}
    remarks = list(dict.fromkeys(_remarks(question, figures)))
    return Exhibit(question, list(figures.values()), remarks)


def _places(question: Question) -> Iterator[tuple[int, Place]]:
    for option, places in enumerate(question.places):
        for place in dict.fromkeys(places):
            yield option, place


def _images_to_show(question: Question) -> list[int]:
    """If some must go, those that the key points at stay."""
    of_key = {place.image for option, place in _places(question) if option == question.key}
    ranked = sorted(range(len(question.images)), key=lambda index: index not in of_key)
    return sorted(ranked[:MOST_FIGURES])


def _figure(question: Question, index: int, side: int) -> Figure:
    name, file = question.images[index]
    thumbnail = thumbnail_of(file, side) if file else None
    size = thumbnail.original if thumbnail else _size_around_boxes(question)
    whole: list[int] = []
    options_at: dict[Box, list[int]] = {}
    for option, place in _places(question):
        if place.image != index:
            continue
        if place.box is None:
            whole.append(option)
        elif place.box.overlaps(Box.whole(size)):
            options_at.setdefault(place.box, []).append(option)
    return Figure(
        number=index + 1,
        name=name,
        thumbnail=thumbnail,
        unreadable=file is not None and thumbnail is None,
        overlay=overlay_of(size, options_at, question.key) if thumbnail or options_at else None,
        options=whole,
    )


def _size_around_boxes(question: Question) -> Size:
    """Stands in for an unknown size. All of a question's schematics share it, and so a scale."""
    boxes = [place.box for _, place in _places(question) if place.box]
    extent = Box.around([Box(0, 0, 1, 1), *boxes])
    width, height = max(extent.x2, extent.y2), max(extent.y2, extent.x2 / 2)
    return Size(round(width * _SCHEMATIC_MARGIN), round(height * _SCHEMATIC_MARGIN))


def _remarks(question: Question, figures: dict[int, Figure]) -> Iterator[str]:
    if left_out := len(question.images) - len(figures):
        yield f"Not shown: {counted(left_out, 'more image')}."
    for option, (index, box) in _places(question):
        subject, image = f"Option {letter(option)}", f"image {index + 1}"
        thumbnail = figures[index].thumbnail if index in figures else None
        if index not in range(len(question.images)):
            yield f"{subject} points at {image}, which the item does not have."
        elif box and not box.area:
            yield f"{subject} has an empty box in {image}."
        elif box and thumbnail and not (frame := Box.whole(thumbnail.original)).contains(box):
            yield f"{subject} has a box {'partly ' if box.overlaps(frame) else ''}outside {image}."
