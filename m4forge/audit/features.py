"""What a probe has noticed, in the one form that all learners take. Labels become the cues."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, islice

import numpy as np

from m4forge.audit.dataset import AuditDataset, Bools
from m4forge.audit.image_features import Floats

_RAREST_SHARE = 0.04
_MOST_COMMON = 24
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Features:
    """Numbers are NaN where they don't apply."""

    amounts: Mapping[str, Floats] = field(default_factory=dict)
    """Of each option. Labels complete "the option with the largest ..."."""
    facts: Mapping[str, Floats] = field(default_factory=dict)
    """Of each question. Labels complete "when ... is above 3"."""
    traits: Sequence[Sequence[Collection[str]]] = ()
    """Of each option. They complete "an option that ..."."""
    tags: Sequence[Collection[str]] = ()
    """Of each question. They complete "when ..."."""

    @cached_property
    def conditions(self) -> dict[str, Bools]:
        """The tags that are neither rare nor nearly everywhere."""
        return _telling(self.tags)

    def common_traits(self, dataset: AuditDataset) -> dict[str, Bools]:
        flat = [traits for question in self.traits for traits in question]
        common = {}
        for trait, has in _telling(flat).items():
            common[trait] = np.zeros_like(dataset.offered)
            common[trait][dataset.offered] = has
        return common


def amounts_from(
    dataset: AuditDataset, rows: Iterable[Sequence[Mapping[str, float]]]
) -> dict[str, Floats]:
    """From each option's numbers by label."""
    flat = facts_from(chain.from_iterable(rows))
    return {label: dataset.padded([values]) for label, values in flat.items()}


def facts_from(rows: Iterable[Mapping[str, float]]) -> dict[str, Floats]:
    """Takes the rows a part at a time, as they are many times the size of their numbers."""
    remaining, sizes, parts = iter(rows), [], []
    while part := list(islice(remaining, _ROWS_AT_ONCE)):
        sizes.append(len(part))
        labels = dict.fromkeys(chain.from_iterable(part))
        parts.append(
            {own: np.array([row.get(own, np.nan) for row in part], float) for own in labels}
        )
    return {
        label: np.concatenate(
            [
                part.pop(label, np.full(size, np.nan))
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for label in dict.fromkeys(chain.from_iterable(parts))
    }


@lru_cache(maxsize=4096)
def phrase(template: str, word: str) -> str:
    """With the word quoted in it. Thousands of questions then share one label."""
    return template.format(quoted(word))


def quoted(text: str) -> str:
    return f"“{text if len(text) <= 60 else text[:57] + '...'}”"


def _telling(sets: Sequence[Collection[str]]) -> dict[str, Bools]:
    counts = Counter(chain.from_iterable(map(dict.fromkeys, sets)))
    balance = {label: min(count, len(sets) - count) for label, count in counts.items()}
    # Labels that always come together, as the words of one wording do, count as one.
    distinct: dict[bytes, tuple[str, Bools]] = {}
    for label in sorted(balance, key=lambda label: -balance[label]):
        if len(distinct) == _MOST_COMMON or balance[label] < _RAREST_SHARE * len(sets):
            break
        has = np.array([label in labels for labels in sets])
        distinct.setdefault((has ^ has[0]).tobytes(), (label, has))
    return dict(distinct.values())
