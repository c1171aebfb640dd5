"""A Row is an item as a release holds it."""

from datetime import datetime
from typing import Literal, get_args

from m4forge.schemas.audit import Difficulty
from m4forge.schemas.base import Model
from m4forge.schemas.reasoning import ReasoningPath
from m4forge.schemas.record import Item

Naming = Literal["path-named", "neutral"]
NAMINGS: tuple[Naming, ...] = get_args(Naming)


class Event(Model):
    """Something that a reviewer did to an item, or to an earlier version of it."""

    item_id: str
    reviewer: str
    action: Literal["accept", "reject", "undo", "edit", "write"]
    reason: str | None = None
    at: datetime
    """In UTC."""
    final: bool = False
    """Whether it is an adjudication."""
    via: Literal["screen", "command"] | None = None
    """How a verdict was given."""


class Row(Model):
    item: Item
    names: dict[Naming, tuple[str, ...]]
    """The paths of its images. One path never names two different files."""
    reviewed: bool = False
    """Whether people were shown it, and had accepted it."""
    events: tuple[Event, ...] = ()
    """Its review up to the release. A draft has none, so that its bytes follow from the recipe."""
    reasoning: tuple[ReasoningPath, ...] = ()
    difficulty: Difficulty | None = None
    """By the baselines of the build's audit."""
