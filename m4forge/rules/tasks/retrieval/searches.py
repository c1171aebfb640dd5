"""What a retrieval item could ask for: a query, and the images that would answer it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from m4forge.rules.pools import grouped, unit_of
from m4forge.rules.rng import KeyedRng
from m4forge.rules.tasks.text.caption_clash import captions_clash
from m4forge.rules.tasks.text.label_clash import labels_clash
from m4forge.rules.wording import spoken
from m4forge.schemas.sample import Sample

_MATCHES_TO_CHOOSE_FROM = 2


class Search(NamedTuple):
    key: str
    query: Sample
    matches: tuple[Sample, ...]
    """Any one of them may be shown."""
    caption: str | None = None
    """If there is one, it is shown in place of the query's image."""

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self.query, *self.matches


class Matching(ABC):
    """Says which images answer which queries."""

    @property
    @abstractmethod
    def lack(self) -> str:
        """Why a sample whose key has no search is dropped."""

    @abstractmethod
    def key(self, sample: Sample) -> str | None:
        """Equal for a query and its matches."""

    @abstractmethod
    def searches(self, alike: Sequence[Sample], rng: KeyedRng) -> Iterator[Search]:
        """Among samples of one key. No query comes twice."""

    @abstractmethod
    def clash(self, one: Sample, other: Sample) -> bool:
        """Whether either could answer the other's query, although their keys differ."""

    def by_key(self, samples: Sequence[Sample]) -> dict[str, list[Sample]]:
        return {key: alike for key, alike in grouped(samples, self.key).items() if key}


@dataclass(frozen=True)
class ByText(Matching):
    lack = "its captions are blank"

    def key(self, sample: Sample) -> str:
        return sample.id

    def searches(self, alike: Sequence[Sample], rng: KeyedRng) -> Iterator[Search]:
        [sample] = alike
        for caption in rng.shuffled(set(filter(None, map(spoken, sample.captions))), key=str):
            yield Search(sample.id, sample, (sample,), caption)

    def clash(self, one: Sample, other: Sample) -> bool:
        same_individual = one.identity is not None and one.identity == other.identity
        return same_individual or captions_clash(one, other)


@dataclass(frozen=True)
class ByLabel(Matching):
    label: str
    """The Sample field that a query shares with its match: identity or category."""
    from_sketches: bool = False

    @property
    def lack(self) -> str:
        if self.from_sketches:
            return f"its {self.label} lacks a sketch or a picture"
        other = "image" if self.label == "identity" else "individual"
        return f"no second {other} of its {self.label}"

    def key(self, sample: Sample) -> str | None:
        label: str | None = getattr(sample, self.label)
        return label

    def searches(self, alike: Sequence[Sample], rng: KeyedRng) -> Iterator[Search]:
        order = rng.shuffled(alike, key=lambda sample: sample.id)
        pictures = [sample for sample in order if not sample.sketch]
        queries = [sample for sample in order if sample.sketch == self.from_sketches]
        for at, query in enumerate(queries if pictures else ()):
            start = (at + 1) % len(pictures)
            if matches := self._matches(query, [*pictures[start:], *pictures[:start]]):
                yield Search(self.key(query) or "", query, matches)

    def clash(self, one: Sample, other: Sample) -> bool:
        return self.label == "category" and labels_clash(one, other, self.label)

    def _matches(self, query: Sample, pictures: Sequence[Sample]) -> tuple[Sample, ...]:
        # Individuals may be numbered anew in each category, and cat 1 is not dog 1.
        fitting = (
            sample
            for sample in pictures
            if sample.id != query.id and len({sample.category, query.category} - {None}) < 2
        )
        if self.label == "category" and not self.from_sketches:
            # Another group's first, as a look-alike would be found without knowing its kind.
            others = (s for s in pictures if unit_of(s) != unit_of(query))
            mates = (s for s in fitting if unit_of(s) == unit_of(query))
            fitting = (
                sample
                for sample in chain(others, mates)
                if sample.identity is None or sample.identity != query.identity
            )
        return tuple(islice(fitting, _MATCHES_TO_CHOOSE_FROM))
