"""Changes an item's images as a protocol wants, and its text and boxes with them."""

import re
from collections.abc import Callable, Sequence
from itertools import count

from PIL import Image

from m4forge.evaluation.asking import pictures
from m4forge.evaluation.asking.cases import Pictured, Unaskable
from m4forge.evaluation.protocol import Protocol
from m4forge.imaging.pixels import load_pixels
from m4forge.rules.wording import with_box_convention
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import IMAGE_MARK, Item, Picture, Region
from m4forge.store.images import ImageStore

_Collager = Callable[[Sequence[Image.Image]], pictures.Collage]

_MARK = re.compile(rf"(?m)^(Image \d+: ){IMAGE_MARK}$\n?|{IMAGE_MARK}")
_AIDS = {
    "overlapped": (pictures.blend, "This lays the two over each other, so changes look doubled:"),
    "substract": (pictures.difference, "This map is bright where the two differ:"),
}
_SIDE_BY_SIDE = "The picture has image 1 on the left and image 2 on the right."
_SHEET = "The picture holds all {} images, each under its number."
_GRID = "A grid of 4 by 4 cells is drawn over each image. Go through them cell by cell."


def shown(given: Pictured, protocol: Protocol, store: ImageStore) -> Pictured:
    """The item must have a mark for each image."""
    item, files = given
    if protocol.images == "joined" and len(files) > 1:
        return _joined(given, pictures.numbered_sheet, _SHEET.format(len(files)), store)
    if protocol.prompt == "grid":
        files = [store.path(_stored(pictures.gridded(one), store).file) for one in _loaded(given)]
        return Pictured(_with_note(item, _GRID), files)
    if protocol.prompt not in (*_AIDS, "concatenated"):
        return given
    if len(files) != 2 or any(IMAGE_MARK in option for option in item.options):
        raise Unaskable("is not about two images, which this prompt needs")
    if protocol.prompt == "concatenated":
        return _joined(given, pictures.side_by_side, _SIDE_BY_SIDE, store)
    draw, introduction = _AIDS[protocol.prompt]
    aid = _stored(draw(_loaded(given)), store)
    question = f"{item.question}\n{introduction} {IMAGE_MARK}"
    item = item.model_copy(update={"question": question, "images": (*item.images, aid)})
    return Pictured(item, [*files, store.path(aid.file)])


def _joined(given: Pictured, collager: _Collager, note: str, store: ImageStore) -> Pictured:
    item, numbers = given.item, count(1)
    image, frames = collager(_loaded(given))
    picture = _stored(image, store)

    def unmarked(text: str) -> str:
        # An introduction goes, and a mark within a sentence becomes the image's name.
        return _MARK.sub(lambda mark: f"image {next(numbers)}" * (not mark[1]), text)

    def moved(region: Region) -> Region:
        frame, size = frames[region.image], item.images[region.image].size
        scales = (frame.width / size.width, frame.height / size.height) * 2
        box = Box.covering(*(at * scale for at, scale in zip(region.box, scales, strict=True)))
        return region.model_copy(update={"image": 0, "box": box.shifted(frame.x1, frame.y1)})

    if any("<box:" in text for text in (item.context, item.question, *item.options)):
        note += " Boxes give their top left and bottom right corners in the whole picture."
    context, question = (
        with_box_convention(unmarked(t), "") for t in (item.context, item.question)
    )
    options = tuple(map(unmarked, item.options))
    changes = {
        "context": f"{IMAGE_MARK}\n{note} {context}".strip(),
        "question": question,
        "options": options,
        "answer": options[item.options.index(item.answer)],
        "images": (picture,),
        "regions": tuple(map(moved, item.regions)),
    }
    return Pictured(item.model_copy(update=changes), [store.path(picture.file)])


def _with_note(item: Item, note: str) -> Item:
    return item.model_copy(update={"context": f"{note} {item.context}".strip()})


def _loaded(given: Pictured) -> list[Image.Image]:
    return [Image.fromarray(load_pixels(file)) for file in given.files]


def _stored(image: Image.Image, store: ImageStore) -> Picture:
    file = store.put(pictures.as_jpeg(image), "jpg")
    return Picture(file=file, size=Size(*image.size), sample="", origin="")
