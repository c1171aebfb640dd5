"""An item as a reviewer sees it. Until they have answered, nothing in it gives the key away."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic import JsonValue

from m4forge.review.log import Decision, Verdict
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.reasoning import Paths
from m4forge.schemas.record import LETTERS, Item


class CardImage(NamedTuple):
    file: str
    """Its name in the image store, which is a hash."""
    size: Size


class Mark(NamedTuple):
    letter: str
    image: int
    box: Box


@dataclass(frozen=True)
class Key:
    letter: str
    choice: str | None
    """The letter that this reviewer answered, if they did."""
    strategy: str | None
    flags: tuple[str, ...]
    names: tuple[str, ...]
    """What the source calls each image."""
    evidence: dict[str, JsonValue]
    verdicts: tuple[Verdict, ...]
    """Shown only to an adjudicator, so that votes stay independent."""
    paths: Paths = ()
    rules: bool = False
    """Whether the item is disputed, so that this reviewer's verdict is a ruling."""

    @property
    def is_mismatch(self) -> bool:
        """On a second look, their own old answer is no reason to ask about it again."""
        return self.choice not in (None, self.letter) and not self.verdicts

    @classmethod
    def of(
        cls,
        item: Item,
        answered: str | None,
        verdicts: tuple[Verdict, ...] = (),
        doubts: tuple[str, ...] = (),
        paths: Paths = (),
    ) -> Self:
        letters = dict(zip(map(item.render, item.options), LETTERS, strict=False))
        names = tuple("/".join((*picture.folders, picture.sample)) for picture in item.images)
        choice, flags = letters.get(answered or ""), item.flags + doubts
        return cls(item.letter, choice, item.strategy, flags, names, item.evidence, verdicts, paths)


@dataclass(frozen=True)
class Card:
    id: str
    task: str
    context: str
    question: str
    options: tuple[str, ...]
    images: tuple[CardImage, ...]
    marks: tuple[Mark, ...]
    key: Key | None = None
    drawn: bool = False
    """Whether the images have the marks in them."""
    said: Decision | None = None
    """This reviewer's own verdict, if they have come back to it."""

    @classmethod
    def of(cls, item: Item, key: Key | None = None) -> Self:
        return cls(
            id=item.id,
            task=item.task,
            context=item.render(item.context),
            question=item.render(item.question),
            options=tuple(map(item.render, item.options)),
            images=tuple(CardImage(picture.file, picture.size) for picture in item.images),
            marks=tuple(Mark(letter, r.image, r.box) for letter, r in item.option_regions()),
            key=key,
            drawn=item.shows_its_boxes,
        )
