"""Keeps one label from passing for two."""

import unicodedata
from collections.abc import Iterable, Iterator

from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample

# Not identities: those are often codes, in which case can matter.
_WORDED_LABELS = ("category", "state", "emotion", "action")


def one_spelling_a_label(results: Iterable[Sample | Drop]) -> Iterator[Sample | Drop]:
    """Writes "Ripe" and "ripe." as whichever came first. As two states, they make wrong keys."""
    first_seen: dict[tuple[str, str], str] = {}
    for result in results:
        if isinstance(result, Drop):
            yield result
            continue
        labels = {
            field: first_seen.setdefault((field, _plain(label)), label)
            for field in _WORDED_LABELS
            if (label := getattr(result, field))
        }
        yield result.model_copy(update=labels)


def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
