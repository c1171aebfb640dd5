"""A benchmark as its users get it. Ours and anyone else's are audited in this one form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box


class Shown(NamedTuple):
    """One of a question's images."""

    name: str | None
    """The path or file name under which it is published, if it has one."""
    file: Path | None
    """Where its bytes can be read; None if they are not at hand."""


class Place(NamedTuple):
    """What an option points at."""

    image: int
    """An index into the question's images. Other people's data may hold one that is too large."""
    box: Box | None = None
    """In pixels. None if the option is the whole image."""


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    """Unique in its task."""
    text: str
    options: tuple[str, ...]
    """Two or more, without letters."""
    key: int
    """The index of the right option."""
    images: tuple[Shown, ...]
    places: tuple[tuple[Place, ...], ...]
    """For each option."""
    context: str = ""
    group: str | None = None
    """Questions of one group share a fold. Without one, those with the same first image do."""
    split: str | None = None
    twin: str | None = None
    """The id of its answerable or unanswerable counterpart."""
    hole: Place | None = None
    """The masked place that the right option fills."""
    pointer: Place | None = None
    """What the question itself points at."""
    labels: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What the benchmark says of it, such as its domain. No probe sees them."""

    @property
    def lead(self) -> str:
        return f"{self.context} {self.text}"

    @property
    def query(self) -> list[Place]:
        """The first image that is no option, with which an option of one place is compared."""
        offered = {place for places in self.places for place in places}
        return [place for place in map(Place, range(len(self.images))) if place not in offered][:1]

    @property
    def option_images(self) -> list[int | None]:
        """For each option, the image that it is, if it is one."""
        return [
            next((p.image for p in places if not p.box and p.image < len(self.images)), None)
            for places in self.places
        ]


@dataclass(frozen=True)
class Benchmark:
    name: str
    tasks: Mapping[str, Sequence[Question]]
    """Each task's questions, in the order of their rows."""
    faults: Mapping[str, Sequence[Drop]] = field(default_factory=dict)
    """By task: rows that are no Question, as they have no single right option."""
    notes: Sequence[str] = ()
