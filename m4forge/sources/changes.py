"""Turns a pair's mask or boxes into a Change."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Change
from m4forge.sources.base import Source
from m4forge.sources.intake import Unusable, clipped_to
from m4forge.sources.measuring import measure
from m4forge.store.masks import Bitmap, encode_mask, piece_boxes
from m4forge.store.pixels import UnreadableImage, open_image, size_of, turn_upright

MaskMarks = Literal["auto", "bright", "dark", "transparent", "opaque"]

_NUMBER = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"[1-9][.,]\d{3}")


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
        bitmap = turn_upright(_marked(image, self.mask_marks), own_orientation)
        if size_of(bitmap) == stored != size:  # Drawn on the image as stored, not as displayed.
            bitmap = turn_upright(bitmap, orientation)
        bitmap = _stretched(bitmap, size)
        boxes = piece_boxes(bitmap)
        encoded = encode_mask(bitmap) if boxes else None
        return Change(label=self.change, size=size, boxes=boxes, mask=encoded)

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


def _marked(image: Image.Image, marks: MaskMarks) -> Bitmap:
    if marks == "auto":
        marks = _likely_marks(image)
    if marks in ("bright", "dark"):
        return _bright(image) if marks == "bright" else ~_bright(image)
    alpha = np.asarray(image.convert("RGBA").getchannel("A"))
    return alpha < 255 if marks == "transparent" else alpha > 0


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
