"""Finds each image's near copies, its look-alikes, and whether it sits among another label's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from m4forge.imaging.appearance import hue_profile
from m4forge.imaging.duplicates import Likeness
from m4forge.imaging.pixels import load_pixels
from m4forge.perception.results import Vectors

_SEARCHED, _KEPT = 32, 8
# Cosines. Between the two, the pictures must also be shown to overlap.
_SURELY_A_COPY, _MAYBE_A_COPY = 0.97, 0.6
_MOST_ALIGNED = 4
_FEWEST_VOTERS, _MOST_VOTERS, _OUTVOTED = 3, 5, 0.6
_HUE_WEIGHT = 0.5
_WITHIN_A_CATEGORY = ("identity", "state")


class Entry(NamedTuple):
    id: str
    file: str
    unit: str
    """What it shares a pool with already."""
    category: str | None
    identity: str | None
    state: str | None
    emotion: str | None = None
    action: str | None = None


class Neighbours:
    """In an approximate index, whose work grows with n log n."""

    def __init__(self, entries: Sequence[Entry], vectors: Vectors) -> None:
        self._entries, self._vectors = entries, vectors
        self._likeness = lru_cache(256)(lambda at: Likeness(load_pixels(entries[at].file)))

    def copies(self) -> Iterator[tuple[str, str]]:
        """Units that have a near copy in common: a crop, a mirror image or a nearby frame."""
        units = [entry.unit for entry in self._entries]
        for at, near in _nearest(range(len(units)), self._vectors):
            others = [(other, cosine) for other, cosine in near if units[other] != units[at]]
            for rank, (other, cosine) in enumerate(others):
                if cosine >= _SURELY_A_COPY or (
                    cosine >= _MAYBE_A_COPY
                    and rank < _MOST_ALIGNED
                    and self._likeness(at).overlaps(self._likeness(other))
                ):
                    yield units[at], units[other]

    def look_alikes(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """By id. They are of its category, which has an index of its own."""
        kinds: dict[str | None, list[int]] = {}
        for at, entry in enumerate(self._entries):
            if entry.identity or entry.state:
                kinds.setdefault(entry.category, []).append(at)
        for members in kinds.values():
            for at, near in _nearest(members, self._vectors[members]):
                own, found = self._entries[at], [self._entries[other] for other, _ in near]
                # Half of each, or its own object in other states would crowd out the rest.
                others = {one.id for one in found if one.identity != own.identity}
                states = {one.id for one in found if one.state != own.state}
                ids = [one.id for one in found]
                kept = {
                    id for kind in (others, states) for id in [i for i in ids if i in kind][:_KEPT]
                }
                yield own.id, tuple(id for id in ids if id in kept)

    def outvoted(self) -> Iterator[tuple[str, str, str]]:
        """An id, a kind of label, and the other label that most of its nearest neighbours have."""
        for kind in ("category", "emotion", "action", *_WITHIN_A_CATEGORY):
            rivals: dict[str | None, dict[int, str]] = {}
            for at, entry in enumerate(self._entries):
                if label := getattr(entry, kind):
                    among = entry.category if kind in _WITHIN_A_CATEGORY else None
                    rivals.setdefault(among, {})[at] = label
            for labels in (own for own in rivals.values() if len(set(own.values())) > 1):
                vectors = self._vectors[list(labels)]
                found = dict(self._outvoted(labels, vectors))
                if kind == "state":  # States often differ in colour, which the embedder slights.
                    hues = [hue_profile(load_pixels(self._entries[at].file)) for at in labels]
                    coloured = np.hstack([vectors, _HUE_WEIGHT * np.array(hues)])
                    found |= self._outvoted(labels, coloured)
                yield from ((self._entries[at].id, kind, other) for at, other in found.items())

    def _outvoted(self, labels: dict[int, str], vectors: Vectors) -> Iterator[tuple[int, str]]:
        sizes = Counter(labels.values())
        for at, near in _nearest(list(labels), vectors):
            # No more than could agree with it, or a rare label would always lose.
            voters = min(_MOST_VOTERS, sizes[labels[at]] - 1)
            if voters >= _FEWEST_VOTERS:
                [(label, votes)] = Counter(labels[one] for one, _ in near[:voters]).most_common(1)
                if label != labels[at] and votes >= _OUTVOTED * voters:
                    yield at, label


def _nearest(
    members: Sequence[int], vectors: Vectors
) -> Iterator[tuple[int, list[tuple[int, float]]]]:
    from usearch.index import Index

    index = Index(ndim=vectors.shape[1], metric="cos", dtype="f32")
    # More threads would build another graph each time.
    index.add(np.array(members), vectors, threads=1)
    for at, vector in zip(members, vectors, strict=True):
        found = index.search(vector, _SEARCHED + 1, threads=1).to_list()
        yield at, [(other, 1 - distance) for other, distance in found if other != at]
