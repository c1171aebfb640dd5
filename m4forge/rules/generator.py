"""A general rule whose wording is a setting, so that presets can make named tasks of it."""

from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from m4forge.rules.studio import Studio
from m4forge.rules.task import Task
from m4forge.rules.wording import with_images
from m4forge.schemas.base import digest
from m4forge.schemas.record import Picture, Record
from m4forge.schemas.settings import Texts

Relationship = Literal[
    "Low-level-semantic",
    "High-level-obj-semantic",
    "High-level-sub-semantic",
    "Discrete-temporal",
    "Continuous-temporal",
    "2D-spatial",
    "3D-spatial",
]
"""How an item's images relate, by MMIU's names."""


class Generator(Task):
    usual_wording: ClassVar[tuple[str, ...]] = ()
    usual_context: ClassVar[str] = ""
    blanks: ClassVar[tuple[str, ...]] = ()
    """What `make` fills in, which the wording and the context may name in braces."""
    vital_blanks: ClassVar[tuple[str, ...]] = ()
    """Those without which the question has no single answer."""
    proves_twins = True

    wording: Texts | None = Field(None, min_length=1)
    """The question, or several ways to put it."""
    context: str | None = None
    """Text to show before the question."""
    relationship: Relationship | None = None
    """For the `relationship` column."""
    options: int = Field(4, ge=2, le=8)
    """How many options a question has."""

    @property
    def options_beside_none(self) -> int:
        return max(2, self.options - ("remove_option" in self.twin_strategies))

    @model_validator(mode="after")
    def _blanks_can_be_filled(self) -> Self:
        known = ", ".join(f"{{{name}}}" for name in self.blanks) or "none"
        wordings = self.wording or self.usual_wording
        if not wordings or isinstance(wordings, str):
            raise ValueError(f"{self.task} needs a `usual_wording`: a tuple of phrasings.")
        for text in wordings:
            named = _blanks_in(text) | _blanks_in(self._context)
            if unknown := sorted(named - set(self.blanks)):
                raise ValueError(
                    f"{self.task} cannot fill in {{{unknown[0]}}}. Its blanks are: {known}. "
                    "Write a brace itself twice."
                )
            if unnamed := [name for name in self.vital_blanks if name not in named]:
                raise ValueError(f"The wording '{text}' needs the blank {{{unnamed[0]}}}.")
        return self

    def question(self, studio: Studio, images: int, blanks: Mapping[str, object] = {}) -> str:
        return with_images(self.worded(studio, blanks), images)

    def worded(self, studio: Studio, blanks: Mapping[str, object] = {}) -> str:
        """The records of one draw share their wording, which so tells nothing of their answers."""
        wordings = self.wording or self.usual_wording
        turn = int(digest(studio.task, [sample.id for sample in studio.samples])[:8], 16)
        return wordings[turn % len(wordings)].format_map(blanks)

    def ask(
        self,
        studio: Studio,
        pictures: Sequence[Picture],
        blanks: Mapping[str, object] = {},
        convention: str = "",
        **fields: Any,
    ) -> Record:
        """`convention` says how to read the options, whatever context the recipe has chosen."""
        context = " ".join(filter(None, [self._context.format_map(blanks), convention]))
        if self.relationship:
            fields["metadata"] = {"relationship": self.relationship, **fields.get("metadata", {})}
        fields.setdefault("question", self.question(studio, len(pictures), blanks))
        return studio.record(pictures, context=context, **fields)

    @property
    def _context(self) -> str:
        return self.usual_context if self.context is None else self.context


def image_options(asked: int, offered: int, right: int) -> dict[str, Any]:
    """The fields of a record whose last `offered` images, after `asked` others, are its options."""
    places = {f"Image {index + 1}": index for index in range(asked, asked + offered)}
    return {
        "answer": list(places)[right],
        "candidates": tuple(places),
        "option_images": places,
        "keeps_order": True,
    }


def _blanks_in(text: str) -> set[str]:
    try:
        blanks = [parts[1:] for parts in Formatter().parse(text) if parts[1] is not None]
    except ValueError:
        raise ValueError(f"'{text}' has a stray brace. Write a brace itself twice.") from None
    for name, form, conversion in blanks:
        if form or conversion:
            raise ValueError(f"'{text}' has more than a name in a blank. Write {{{name}}}.")
    return {name or "" for name, _, _ in blanks}
