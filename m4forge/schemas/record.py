"""A Record is a question with its answer; an Item is a Record with options."""

import operator
import re
import string
from collections.abc import Callable
from functools import cached_property
from typing import Literal, Self, get_args

from pydantic import Field, JsonValue, model_validator

from m4forge.schemas.base import Model, digest
from m4forge.schemas.geometry import Box, Size

IMAGE_MARK = "<image>"
NO_DIFFERENCE = "No difference"
NONE_OF_THESE = "None of these"
YES_NO = ("Yes", "No")
UNCONFIRMED = "a program proposed its label, which a person must confirm"
"""The one flag that keeps an item unreleased, under any policy, until a person accepts it."""
MODEL_LABELLED = "model_labelled"
"""The column that says which models made which of an item's labels."""
LETTERS = string.ascii_uppercase

Strategy = Literal[
    "remove_option",
    "replace_answer_image",
    "replace_other_images",
    "key_word",
    "shuffle",
    "unrelated",
]
"""A way to make a question unanswerable."""

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)

BoxText = Callable[[Box, Size], str]
"""Spells out a box that lies in an image of this size."""

_BOX_MARK = re.compile(r"<box:(\w+)>")


def box_option(letter: str) -> str:
    """The option for a box that is drawn with this letter."""
    return f"Box {letter}"


def pixel_text(box: Box, size: Size) -> str:
    return str(list(box))


class Picture(Model):
    """An image as it is released, and how it was made."""

    file: str = Field(pattern=r"^[0-9a-f]{64}\.[a-z0-9]+$")
    """Its name in the workspace's image store."""
    size: Size
    sample: str
    origin: str
    """The SHA-256 of the source image."""
    edits: tuple[dict[str, JsonValue], ...] = ()
    """What was done to the source image, in order."""
    folders: tuple[str, ...] = ()
    """Labels that become its path in the path-named version."""


class Region(Model):
    """A box that text refers to as `<box:NAME>`, so that each export can render it its own way."""

    name: str = Field(pattern=r"^\w+$")
    image: int = Field(ge=0)
    """An index into `images`."""
    box: Box
    role: Literal["option", "image", "object", "hole", "asked"] = "option"
    """An option's place or whole image, a whole object, a masked place, or a part asked about."""
    option: str | None = None
    """The option that it stands for, if that names it by a label and has no mark."""

    @property
    def mark(self) -> str:
        return f"<box:{self.name}>"

    @property
    def is_an_options(self) -> bool:
        return self.role in ("option", "image")

    def belongs_to(self, option: str) -> bool:
        return option == self.option if self.option else self.mark in option


class KeyWord(Model):
    """The word that names what a question is about."""

    text: str
    template: str
    """The question, with `{}` in the word's place."""
    sole: bool
    """Whether the images are known to show nothing that another such word could name."""


class Unanswerable(Model):
    """What takes the place of a record's own fields so that none of its options is right."""

    images: tuple[Picture, ...]
    license: str
    credits: tuple[str, ...] = ()
    question: str | None = None
    context: str | None = None
    regions: tuple[Region, ...] | None = None


class Relabelled(Model):
    """What takes the place of a record's own fields once one of its drawn boxes is taken away."""

    images: tuple[Picture, ...]
    regions: tuple[Region, ...]
    candidates: tuple[str, ...]
    answer: str


class Record(Model):
    task: str
    question: str = Field(min_length=1)
    answer: str = Field(min_length=1)
    context: str = ""
    images: tuple[Picture, ...] = Field(min_length=1)
    regions: tuple[Region, ...] = ()
    candidates: tuple[str, ...] = ()
    """The possible answers, where the task drew them before it made one true."""
    options_by: Literal["rule", "source", "model", "person"] = "rule"
    options_model: str | None = None
    options_prompt: str | None = None
    """The version of the prompts that `options_model` was given."""
    keeps_order: bool = False
    """Whether the candidates keep their order as options, as the images number them."""
    wanted: int = 0
    """How many distractors a model is to make. The candidates are then its fallback."""
    accepted: tuple[str, ...] = ()
    """Other right answers, which make no distractor."""
    option_images: dict[str, int] = {}
    """For candidates that stand for an image, its index."""
    ordered: bool = False
    """Whether the images are a sequence."""
    key_word: KeyWord | None = None
    unanswerable: dict[Strategy, Unanswerable] = {}
    """The twins that the task has made ready, as only it can prove them. Empty in an Item."""
    without: dict[Literal["right", "wrong"], Relabelled] = Field({}, exclude_if=operator.not_)
    """For twins of drawn boxes: it without the right one, or a wrong one. Empty in an Item."""
    flags: tuple[str, ...] = ()
    """Doubts for a reviewer to settle."""
    evidence: dict[str, JsonValue] = {}
    """The facts that the answer follows from. Never released."""
    group_id: str
    split: Split = "test"
    source: str
    license: str
    credits: tuple[str, ...] = ()
    metadata: dict[str, str] = {}
    scores: dict[str, float] = {}
    """Measures such as difficulty, which are released as columns."""

    @cached_property
    def id(self) -> str:
        """Blind to letters, encoded bytes and the twin, so that verdicts survive a rebuild."""
        return digest(
            [(picture.origin, picture.edits) for picture in self.images],
            self.render(self.context),
            self.render(self.question),
            sorted(map(self.render, self._choices())),
            self.render(self.answer),
        )[:20]

    def changed(self, **changes: object) -> Self:
        """Unlike `model_copy`, this checks the result and gives it an id of its own."""
        return self.model_validate(self.field_values() | changes)

    def field_values(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def _choices(self) -> tuple[str, ...]:
        return self.candidates

    def render(self, text: str, box_text: BoxText = pixel_text) -> str:
        if "<box:" not in text:
            return text
        regions = {region.name: region for region in self.regions}

        def spelled(mark: re.Match[str]) -> str:
            region = regions.get(mark[1])
            return box_text(region.box, self.images[region.image].size) if region else mark[0]

        return _BOX_MARK.sub(spelled, text)

    @model_validator(mode="after")
    def _regions_lie_in_their_images(self) -> Self:
        for region in self.regions:
            if region.image >= len(self.images):
                raise ValueError(f"region '{region.name}' refers to an image that is not there")
            frame = Box.whole(self.images[region.image].size)
            if not region.box.area or not frame.contains(region.box):
                raise ValueError(f"region '{region.name}' is empty or outside its image")
        return self


class Item(Record):
    options: tuple[str, ...] = Field(min_length=2, max_length=len(LETTERS))
    """In the order of their letters. Exactly one equals `answer`."""
    answerable: bool = True
    counterpart_id: str | None = None
    strategy: Strategy | None = None
    """How a twin was made unanswerable."""
    edited_from: str | None = None
    """If a reviewer corrected it: the id of its first version."""

    @property
    def root(self) -> str:
        return self.edited_from or self.id

    def option_regions(self) -> list[tuple[str, Region]]:
        """Each with its option's letter, in the order of the letters."""
        return [
            (letter, region)
            for letter, option in zip(LETTERS, self.options, strict=False)
            for region in self.regions
            if region.belongs_to(option)
        ]

    @property
    def shows_its_boxes(self) -> bool:
        """Whether they are drawn into its images, under their options' letters."""
        regions = self.option_regions()
        return bool(regions) and all(one.option == box_option(letter) for letter, one in regions)

    def _choices(self) -> tuple[str, ...]:
        return self.options

    @property
    def letter(self) -> str:
        return LETTERS[self.options.index(self.answer)]

    @model_validator(mode="after")
    def _exactly_one_option_is_right(self) -> Self:
        shown = [self.render(option).strip() for option in self.options]
        if not all(shown) or len(set(shown)) < len(shown):
            raise ValueError("an option is blank or repeated")
        if self.answer not in self.options:
            raise ValueError("the answer is not among the options")
        return self
