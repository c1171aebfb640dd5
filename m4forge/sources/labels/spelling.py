"""Keeps one label from passing for two."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.sources.tables.tabular import cell_id

# Not identities: those are often codes, in which case can matter.
_WORDED_LABELS = ("category", "state", "emotion", "action")
_JOINER = re.compile(r"_|(?<=[^\W\d])-(?=[^\W\d])")


def one_spelling_a_label(results: Iterable[Sample | Drop]) -> Iterator[Sample | Drop]:
    """Writes "Half ripe" and "half_ripe." as whichever came first. As two, they make wrong keys."""
    first_seen: dict[tuple[str, str], str] = {}

    def spelt(field: str, label: str) -> str:
        return first_seen.setdefault(
            (field, plain_label(_JOINER.sub(" ", cell_id(label) or ""))), label
        )

    for result in results:
        if isinstance(result, Drop):
            yield result
            continue
        labels = {
            field: spelt(field, label)
            for field in _WORDED_LABELS
            if (label := getattr(result, field))
        }
        objects = tuple(
            replace(thing, category=spelt("category", thing.category)) for thing in result.objects
        )
        tracks = tuple(
            one.model_copy(update={"category": one.category and spelt("category", one.category)})
            for one in result.tracks
        )
        yield result.model_copy(update={**labels, "objects": objects, "tracks": tracks})


def plain_label(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
