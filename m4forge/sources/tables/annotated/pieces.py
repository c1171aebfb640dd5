"""What one row says of its own images. A sample is made of one such piece, or of several."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from m4forge.schemas.sample import PointTrack, SourceImage, Statement, Track
from m4forge.schemas.space import Cuboid, Intrinsics
from m4forge.sources.image_checks import Unusable
from m4forge.sources.poses.shots import Shot
from m4forge.sources.tables.annotated import geometry
from m4forge.sources.tables.annotated.conventions import Conventions
from m4forge.sources.tables.annotated.entries import texts_in
from m4forge.sources.tables.annotated.places import points_in, tracks_in
from m4forge.sources.tables.annotated.spans import Stretch, stretches_in
from m4forge.sources.tables.cells import is_blank, unpacked
from m4forge.sources.tables.columns import labels_in
from m4forge.sources.tables.image_cells import ImageCells
from m4forge.sources.tables.tabular import cell_id, cell_text
from m4forge.sources.tables.truths import truth_in

_NEED_SIZES = {"points", "tracks", "pose", "intrinsics", "depth"}


@dataclass
class Piece:
    row: int
    images: Sequence[SourceImage]
    labels: dict[str, Any]
    """Fields of the sample as a whole, without those that are blank."""
    metadata: Mapping[str, str]
    statements: Sequence[Statement] = ()
    stretches: Sequence[Stretch] = ()
    points: Sequence[PointTrack] = ()
    tracks: Sequence[Track] = ()
    cuboids: Sequence[Cuboid] = ()
    each: dict[str, Sequence[Any]] = field(default_factory=dict)
    """The lists that have a value for each image."""


def read_piece(
    row: int,
    images: Sequence[SourceImage],
    cells: Mapping[str, Any],
    metadata: Mapping[str, str],
    image_cells: ImageCells,
    given: Conventions,
) -> Piece:
    """`cells` are by field, and hold None for a column's blank cell."""
    filled = {name: cell for name, cell in cells.items() if _is_filled(cell)}
    piece = Piece(row, images, _labels(filled, given), metadata)
    count, numbers = len(images), given.numbers
    extents = list(map(image_cells.extent, images)) if filled.keys() & _NEED_SIZES else []
    sizes = [extent.upright for extent in extents]
    if "statement" in filled:
        piece.statements = list(_statements(filled["statement"], filled.get("truth")))
    if "spans" in cells:
        spans, start, end = map(filled.get, ("spans", "start", "end"))
        piece.stretches = stretches_in(spans, start, end, given)
    if "points" in filled:
        piece.points = points_in(filled["points"], sizes, numbers)
    if "tracks" in filled:
        piece.tracks = tracks_in(filled["tracks"], filled.get("description"), sizes, numbers)
    if "cuboids" in filled:
        piece.cuboids = geometry.cuboids_in(filled["cuboids"], count, "pose" in cells, given)
    if "texts" in filled:
        piece.each["texts"] = texts_in(filled["texts"], count, "texts")
    if "times" in filled:
        piece.each["times"] = _times(filled["times"], count, given)
    if "order" in filled:
        piece.each["order"] = [filled["order"]]
    if "depth" in filled:
        piece.each["depths"] = geometry.depths_in(filled["depth"], extents, image_cells, given)
    lenses: Sequence[Intrinsics | None] = [None] * count
    if "intrinsics" in filled:
        lenses = piece.each["lenses"] = geometry.lenses_in(filled["intrinsics"], sizes, given)
    if "pose" in filled:
        matrices = geometry.matrices_in(filled["pose"], count, given)
        paths = (Path(image.name) for image in images)
        piece.each["shots"] = list(map(Shot, paths, extents, matrices, lenses))
    elif "pose" in cells and piece.cuboids:
        raise Unusable("missing pose", "its cuboids cannot be placed; fill in the cell")
    return piece


def _is_filled(cell: Any) -> bool:
    return any(map(_is_filled, cell.values())) if isinstance(cell, dict) else not is_blank(cell)


def _labels(filled: Mapping[str, Any], given: Conventions) -> dict[str, Any]:
    labels = labels_in(filled) | {name: cell_id(filled.get(name)) for name in ("id", "relation")}
    labels |= {name: truth_in(filled.get(name), name) for name in ("sketch", "forged", "ordered")}
    if "score" in filled:
        score = given.numbers.one(filled["score"], "score")
        labels["score"] = -score if given.lower_is_better else score
    return {name: label for name, label in labels.items() if label not in (None, ())}


def _times(cell: Any, count: int, given: Conventions) -> list[float]:
    if count == 1 and not isinstance(unpacked(cell), list):
        return [given.numbers.seconds(cell, "times")]
    words = given.numbers.words(cell, "times", {count}, f"one time for each of {count} images")
    return [given.numbers.seconds(word, "times") for word in words]


def _statements(cell: Any, truth: Any) -> Iterator[Statement]:
    listed, truths = (
        one if isinstance(one, list) else [one] for one in map(unpacked, (cell, truth))
    )
    if all(isinstance(one, dict) for one in listed):
        truths = [one.get("true", one.get("truth", one.get("label"))) for one in listed]
        listed = [one.get("text") for one in listed]
    if len(truths) != len(listed):
        raise Unusable("malformed statement", "give one truth for each statement")
    for text, written in zip(map(cell_text, listed), truths, strict=True):
        if (true := truth_in(written, "truth")) is None or text is None:
            raise Unusable("malformed statement", "give its text, and its truth as true or false")
        yield Statement(text=text, true=true)
