"""Joins rows into one sample: those of a sequence end to end, those on the same images into one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

from m4forge.schemas.sample import PointTrack, Statement, Track
from m4forge.schemas.space import Camera, Cuboid
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import natural_order
from m4forge.sources.labels.spelling import plain_label
from m4forge.sources.tables.annotated.conventions import Conventions
from m4forge.sources.tables.annotated.geometry import cameras_of
from m4forge.sources.tables.annotated.pieces import Piece
from m4forge.sources.tables.annotated.spans import as_span
from m4forge.sources.tables.tabular import cell_text

_GATHERED_LABELS = ("license", "credit")
_WORDED_LABELS = ("category", "state", "emotion", "action", "relation")
_BLANK_OF = {"texts": "", "depths": None}
_COLUMN_OF = {"shots": "pose", "lenses": "intrinsics", "captions": "caption"}
_UNMOVED = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def end_to_end(pieces: Sequence[Piece], given: Conventions) -> Piece:
    """Of the rows of a sequence, which have one image each."""
    pieces = _in_order(pieces, given)
    whole = _gathered(pieces, [piece.images[0] for piece in pieces])
    for name in dict.fromkeys(name for piece in pieces for name in piece.each):
        lacking = [piece.row for piece in pieces if name not in piece.each]
        if lacking and name not in _BLANK_OF:
            column = _COLUMN_OF.get(name, name)
            raise Unusable(f"missing {column}", f"row {lacking[0]}; fill it in, or remove the row")
        whole.each[name] = [piece.each.get(name, [_BLANK_OF.get(name)])[0] for piece in pieces]
    whole.points = [
        PointTrack(name=name, places=[seen and seen.places[0] for seen in sightings])
        for name, sightings in _followed([piece.points for piece in pieces], "name")
    ]
    whole.tracks = [
        Track(
            id=id,
            category=_first(seen and seen.category for seen in sightings),
            description=_first(seen and seen.description for seen in sightings),
            outlines=[seen and seen.outlines[0] for seen in sightings],
        )
        for id, sightings in _followed([piece.tracks for piece in pieces], "id")
    ]
    whole.cuboids = [
        cuboid.model_copy(update={"image": at})
        for at, piece in enumerate(pieces)
        for cuboid in piece.cuboids
    ]
    return whole


def overlaid(pieces: Sequence[Piece]) -> Piece:
    """Of rows that have the same images."""
    whole = _gathered(pieces, pieces[0].images)
    whole.each = _agreed(pieces, lambda piece: piece.each)
    whole.points = _distinct(piece.points for piece in pieces)
    whole.tracks = _distinct(piece.tracks for piece in pieces)
    whole.cuboids = _distinct(piece.cuboids for piece in pieces)
    return whole


def sample_fields(piece: Piece, ordered: bool | None, given: Conventions) -> dict[str, Any]:
    count = len(piece.images)
    order = _numeric(piece.each.get("order", ()), given)
    times = piece.each.get("times", ())
    if not times and given.fps and count > 1:
        times = [round(place / given.fps, 6) for place in order or range(count)]
    if any(later <= earlier for earlier, later in pairwise(times)):
        raise Unusable("malformed times", "give each image a later time than the one before")
    unit = given.spans_in
    spans = [as_span(one, unit, count, times, order) for one in piece.stretches if unit]
    if ordered is None:
        ordered = bool(times or spans or piece.tracks or piece.each.keys() & {"order", "texts"})
    return {
        "images": piece.images,
        "metadata": piece.metadata,
        "ordered": ordered and count > 1,
        "times": times,
        "texts": piece.each.get("texts", ()),
        "depths": piece.each.get("depths", ()),
        "cameras": _cameras(piece, given),
        "spans": spans,
        "statements": _consistent(piece.statements),
        "points": _named(piece.points, "name"),
        "tracks": _named(piece.tracks, "id"),
        "cuboids": _with_ids(piece.cuboids),
        **piece.labels,
    }


def _in_order(pieces: Sequence[Piece], given: Conventions) -> Sequence[Piece]:
    for name in ("order", "times"):
        if all(name in piece.each for piece in pieces):
            cells = [piece.each[name][0] for piece in pieces]
            keys: list[Any] = _numeric(cells, given) or [natural_order(str(one)) for one in cells]
            ranked = sorted(range(len(pieces)), key=keys.__getitem__)
            for one, other in pairwise(ranked):
                if keys[one] == keys[other]:
                    rows = f"rows {pieces[one].row} and {pieces[other].row}"
                    raise Unusable(f"repeated {name}", f"{rows}; give each image one row")
            return [pieces[at] for at in ranked]
    return pieces


def _numeric(order: Sequence[Any], given: Conventions) -> list[float]:
    """Empty for names such as "step 2". Words alone have no order that we could know."""
    try:
        return [given.numbers.seconds(cell, "order") for cell in order]
    except Unusable:
        texts = [cell_text(cell) or "" for cell in order]
        if all(text[0].isalpha() and any(map(str.isdecimal, text)) for text in texts):
            return []
        raise


def _gathered(pieces: Sequence[Piece], images: Sequence[Any]) -> Piece:
    own = ("id", *_GATHERED_LABELS)
    labels = _agreed(pieces, lambda one: {k: v for k, v in one.labels.items() if k not in own})
    for name in _GATHERED_LABELS:
        if given := {piece.labels.get(name) or "" for piece in pieces} - {""}:
            labels[name] = "; ".join(sorted(given))
    metadata = {
        name: _first(piece.metadata[name] for piece in pieces) or "" for name in pieces[0].metadata
    }
    statements = _distinct(piece.statements for piece in pieces)
    stretches = _distinct(piece.stretches for piece in pieces)
    return Piece(pieces[0].row, images, labels, metadata, statements, stretches)


def _agreed(pieces: Sequence[Piece], of: Callable[[Piece], dict[str, Any]]) -> dict[str, Any]:
    found: dict[str, tuple[int, Any]] = {}
    for piece in pieces:
        for name, value in of(piece).items():
            row, first = found.setdefault(name, (piece.row, value))
            alike = name in _WORDED_LABELS and plain_label(first) == plain_label(value)
            if first != value and not alike:
                raise Unusable(
                    "rows of one sample disagree",
                    f"on {_COLUMN_OF.get(name, name)}, rows {row} and {piece.row}; give it once",
                )
    return {name: value for name, (_, value) in found.items()}


def _followed(rows: Sequence[Sequence[Any]], key: str) -> Iterator[tuple[str, list[Any]]]:
    """Each thing's name, and what each row has of it. Without names, the nth is always the same."""
    by_name = [{getattr(thing, key): thing for thing in _named(row, key)} for row in rows]
    for name in dict.fromkeys(chain.from_iterable(by_name)):
        yield name, [row.get(name) for row in by_name]


def _named(things: Sequence[Any], key: str) -> list[Any]:
    names = [getattr(thing, key) or str(number) for number, thing in enumerate(things, 1)]
    for name, uses in Counter(names).items():
        if uses > 1:
            raise Unusable("name used twice", f"number them, as in '{name} 1' and '{name} 2'")
    return [one.model_copy(update={key: name}) for one, name in zip(things, names, strict=True)]


def _with_ids(cuboids: Sequence[Cuboid]) -> list[Cuboid]:
    return [
        cuboid.model_copy(update={"id": cuboid.id or f"#{number}"})
        for number, cuboid in enumerate(cuboids, 1)
    ]


def _cameras(piece: Piece, given: Conventions) -> list[Camera]:
    if shots := piece.each.get("shots"):
        depths = piece.each.get("depths", ())
        return cameras_of(shots, depths, given.metric or any(depths) or bool(piece.cuboids), given)
    if "lenses" not in piece.each:
        return []
    if len(piece.images) > 1:
        raise Unusable("missing pose", "the intrinsics of several images need their poses")
    lens = piece.each["lenses"][0]
    return [Camera(rotation=_UNMOVED, position=(0, 0, 0), intrinsics=lens, metric=True)]


def _consistent(statements: Sequence[Statement]) -> Sequence[Statement]:
    truths: dict[str, bool] = {}
    for text, true in ((one.text, one.true) for one in statements):
        if truths.setdefault(plain_label(text), true) != true:
            raise Unusable("rows of one sample disagree", f"'{text[:40]}' is both true and false")
    return statements


def _distinct(lists: Iterable[Sequence[Any]]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


def _first(texts: Iterable[str | None]) -> str | None:
    return next(filter(None, texts), None)
