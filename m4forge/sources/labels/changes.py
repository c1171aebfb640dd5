"""Turns a pair's mask or boxes into a Change."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from m4forge.imaging.masks import Bitmap, encode_mask, piece_boxes
from m4forge.imaging.pixels import UnreadableImage, open_image, size_of, turn_upright
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Change, Sample
from m4forge.sources.base import Source
from m4forge.sources.image_checks import Unusable, clipped_to
from m4forge.sources.io.measuring import measure
from m4forge.sources.labels.mask_values import VOID, in_void_colour, other_background

MaskMarks = Literal["auto", "bright", "dark", "transparent", "opaque"]

_NUMBER = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"[1-9][.,]\d{3}")
_SAY_WHICH = "set `mask_marks` to dark or bright, whichever the change is"
# Larger values are shades of grey.
_MOST_CLASSES = 100
# Fewer may be strays, such as a black and white mask that resizing has left faint.
_LEAST_NUMBERED_SHARE = 0.1


class _Marked(NamedTuple):
    changed: Bitmap
    ignored: Bitmap
    value: int | None = None


class ChangeSource(Source):
    """A reader that can yield before-and-after pairs."""

    change: str | None = None
    """For pairs: what the masks or boxes mark, such as "buildings". The question names it."""
    mask_marks: MaskMarks = "auto"
    """For pairs: which pixels of a mask are the change."""

    def change_from_mask(self, before: bytes, mask: bytes) -> Change:
        """In the frame of the first image, to which the mask is stretched."""
        stored, orientation = extent = measure(before)
        size = extent.upright
        try:
            image, own_orientation = open_image(mask)
        except UnreadableImage as error:
            raise Unusable("corrupt mask", str(error)) from error

        def placed(bitmap: Bitmap) -> Bitmap:
            bitmap = turn_upright(bitmap, own_orientation)
            if size_of(bitmap) == stored != size:  # Drawn on the image as stored, not as displayed.
                bitmap = turn_upright(bitmap, orientation)
            return _stretched(bitmap, size)

        marked = _marked(image, self.mask_marks)
        boxes = piece_boxes(suspect := placed(marked.changed))
        if marked.ignored.any():
            if not boxes:  # Unknown is not unchanged.
                raise Unusable("mask marks only pixels to ignore")
            suspect = suspect | placed(marked.ignored)
        encoded = encode_mask(suspect) if boxes else None
        return Change(label=self.change, size=size, boxes=boxes, mask=encoded, value=marked.value)

    def reconciled(self, rows: Iterable[Sample | Drop]) -> Iterable[Sample | Drop]:
        """Alone, a mask of 0 and 255 is black and white. Among class numbers it is void."""
        rows = list(rows)
        values = [
            (row.change and row.change.value) or 0 if isinstance(row, Sample) else 0 for row in rows
        ]
        numbered = sum(0 < value <= _MOST_CLASSES for value in values)
        if numbered < _LEAST_NUMBERED_SHARE * values.count(VOID):
            return rows
        reason = "mask has only 255, to be ignored; if that is a change, set `mask_marks: bright`"
        return [
            Drop(reason, row.id) if isinstance(row, Sample) and value == VOID else row
            for row, value in zip(rows, values, strict=True)
        ]

    def change_from_boxes(self, before: bytes, boxes: Iterable[Box]) -> Change:
        """One box outside the image spoils the pair, whose labels would then be incomplete."""
        size = measure(before).upright
        inside = set()
        for box in boxes:
            if (clipped := clipped_to(box, size)) is None:
                raise Unusable("box outside its image", str(list(box)))
            inside.add(clipped)
        return Change(label=self.change, size=size, boxes=tuple(sorted(inside)))


def parse_box(corners: Sequence[object]) -> Box:
    """From x1, y1, x2, y2, as numbers or as text."""
    texts = [unicodedata.normalize("NFKC", str(corner)).strip() for corner in corners]
    # A box may start at 1.050, but one that ends there is likelier to mean 1050.
    if unclear := next(filter(_MAYBE_THOUSANDS.fullmatch, texts[2:]), None):
        raise Unusable("malformed box", f"{unclear} is unclear; write no thousands separators")
    if len(texts) == 4 and all(map(_NUMBER.fullmatch, texts)):
        x1, y1, x2, y2 = numbers = [float(text.replace(",", ".")) for text in texts]
        as_shares = max(numbers) <= 1 and not all(number.is_integer() for number in numbers)
        if x1 < x2 and y1 < y2 and not as_shares:
            return Box.covering(x1, y1, x2, y2)
    raise Unusable("malformed box", f"[{', '.join(texts)[:60]}] is not x1, y1, x2, y2 in pixels")


def _marked(image: Image.Image, marks: MaskMarks) -> _Marked:
    if marks == "auto" and (marks := _likely_marks(image)) == "bright":
        return _unlike_the_background(image)
    if marks in ("transparent", "opaque"):
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        changed = alpha < 255 if marks == "transparent" else alpha > 0
        return _Marked(changed, np.zeros_like(changed))
    ignored = in_void_colour(image)
    return _Marked((_bright(image) if marks == "bright" else _dark(image)) & ~ignored, ignored)


def _unlike_the_background(image: Image.Image) -> _Marked:
    ignored = in_void_colour(image)
    background = other_background(image, _SAY_WHICH)
    if background is not None and (~background | ignored).any():
        return _Marked(~background & ~ignored, ignored)
    changed = _bright(image)
    if changed.all() and not ignored.all():
        raise Unusable(f"mask has no background; {_SAY_WHICH}")
    if ignored.any() or (numbers := _numbers(image)) is None:
        return _Marked(changed & ~ignored, ignored)
    void = (numbers == VOID) | (numbers == 65535)
    largest = int((numbers * ~void).max(initial=0))
    if 0 < largest <= _MOST_CLASSES and not _is_noise(numbers, void):
        return _Marked((numbers > 0) & ~void, void, largest)
    return _Marked(changed, ignored, VOID if void.any() and not largest else None)


def _numbers(image: Image.Image) -> NDArray[np.integer] | None:
    """Of an exact mask that is grey, or has a palette that starts with black."""
    if image.format == "JPEG" or image.mode in ("1", "F"):
        return None
    if image.mode.startswith(("I", "L")) and image.mode != "LA":
        return np.asarray(image)
    red, green, blue = np.moveaxis(np.asarray(image.convert("RGBA")), 2, 0)[:3]
    if np.array_equal(red, green) and np.array_equal(green, blue):
        return np.asarray(red)
    indexed = image.mode == "P" and (image.getpalette() or [])[:3] == [0, 0, 0]
    return np.asarray(image) if indexed else None


def _is_noise(numbers: NDArray[np.integer], void: Bitmap) -> bool:
    """Whether the faint pixels beside white ones are specks. A class covers an area."""
    faint = ((numbers > 0) & ~void).astype(np.uint8)
    return bool(void.any() and not cv2.erode(faint, np.ones((3, 3), np.uint8)).any())


def _dark(image: Image.Image) -> Bitmap:
    """On white, any colour is dark; otherwise only black is."""
    if not image.mode.startswith(("I", "F")):
        darkest = np.asarray(image.convert("RGBA"))[..., :3].min(axis=2)
        if darkest.max() >= 224:
            return np.asarray(darkest < (160 if image.format == "JPEG" else 224))
    return ~_bright(image)


def _likely_marks(image: Image.Image) -> MaskMarks:
    if not image.has_transparency_data:
        return "bright"
    rgba = np.asarray(image.convert("RGBA"))
    opaque = rgba[..., 3] == 255
    if _is_photograph(rgba[opaque]):  # As in MagicBrush: the picture, with the edit cut out.
        return "transparent"
    if opaque.all():
        return "bright"
    border = np.concatenate([opaque[0], opaque[-1], opaque[:, 0], opaque[:, -1]])
    return "transparent" if border.mean() >= 0.5 else "opaque"


def _is_photograph(rgba: NDArray[np.uint8]) -> bool:
    """A drawn mask is nearly all in a few flat colours."""
    sampled = np.ascontiguousarray(rgba[:: 1 + len(rgba) // 20_000]).view(np.uint32)
    _, counts = np.unique(sampled, return_counts=True)
    return bool(np.sort(counts)[-8:].sum() < 0.7 * counts.sum())


def _bright(image: Image.Image) -> Bitmap:
    if image.mode.startswith(("I", "F")):
        return np.asarray(image) > (0.5 if image.mode == "F" else 0)
    if image.mode == "L":
        values = np.asarray(image)
    else:
        red, green, blue = cv2.split(np.asarray(image.convert("RGBA")))[:3]
        values = np.maximum(np.maximum(red, green), blue).astype(np.uint8)
    if image.mode == "P" and values.min() > 0 and np.asarray(image).any():
        return np.asarray(image) > 0  # With no black in the palette, entry 0 is the background.
    peak = int(values.max())
    if image.format == "JPEG" and 0 < peak < 32:
        raise Unusable("corrupt mask", "too faint to tell from JPEG noise")
    # Faint pixels are class numbers in an exact mask, but noise in one that was ever compressed.
    levels = np.count_nonzero(cv2.calcHist([values], [0], None, [256], [0, 256]))
    noisy = image.format == "JPEG" or (levels > 8 and peak >= 224)
    return values > (peak // 3 if noisy else 0)


def _stretched(bitmap: Bitmap, size: Size) -> Bitmap:
    if size_of(bitmap) == size:
        return bitmap
    # Averaged when shrinking, so that a thin change cannot fall between two pixels and vanish.
    shrinking = size.width < bitmap.shape[1] or size.height < bitmap.shape[0]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_NEAREST_EXACT
    return np.asarray(cv2.resize(bitmap.astype(np.float32), size, interpolation=method) > 0)
