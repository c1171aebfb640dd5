"""What a task is.

A task works in two steps. `plan` sees only annotations and says, cheaply, which samples to draw
on and in what order. `make` turns one draw into records, in a worker, with the pixels at hand.
The pipeline takes draws until the count is met, so only the images that are needed get pulled.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from m4forge.imaging.encoding import ImageFormat
from m4forge.registry import Registry
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.wording import blanks_in, spoken, with_images
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.recipe import TaskEntry
from m4forge.schemas.record import NONE_OF_THESE, Picture, Record, Split, Strategy
from m4forge.schemas.sample import Annotation, Sample
from m4forge.schemas.settings import Reason, Texts

_DRAWS_A_HARD_ITEM = 3


@dataclass(frozen=True)
class Draw:
    key: str
    """Unique in the plan; seeds the draw's randomness."""
    samples: tuple[Sample, ...]
    group_id: str
    outcome: int = 0
    """Which of the plan's outcomes is to be made true."""
    detail: Any = None
    """Whatever else `plan` has to tell `make`. By default, the sample's earlier draws."""
    split: Split = "test"
    """Set by the pipeline, which has each split's samples planned apart."""


@dataclass(frozen=True)
class Plan:
    rounds: Iterator[list[Draw]]
    """A round is used up before the next begins, which spreads the reuse of images evenly."""
    outcomes: int = 1
    """The pipeline gives each outcome an equal share of the count."""
    records_per_draw: int = 1
    dropped: Sequence[Drop] = ()


class Skip(Exception):
    """Raised by `make` to drop a draw, for a reason that must not depend on its outcome."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Unusable(Skip):
    """Drops the draw, and says that no other draw on its first sample would do better."""


Needs = tuple[tuple[Annotation, ...], ...]
"""A sample must have one annotation of each tuple."""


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


class Generator(TaskEntry):
    """A way to make records. Its fields are its settings in the recipe."""

    needs: ClassVar[Needs] = ((Annotation.IMAGE,),)
    also_uses: ClassVar[tuple[Annotation, ...]] = ()
    """What it uses if a sample has it. It is given no other label that a model has made."""
    key_is_its_edit: ClassVar[bool] = False
    """Whether its keys hold even if a model has mistaken the object that it edits."""
    is_generic: ClassVar[bool] = False
    """Whether labels only supply it with material, so that its questions are not about them."""
    covers: ClassVar[tuple[str, ...]] = ()
    """The published tasks that this one reproduces."""
    compares_images: ClassVar[bool] = True
    """Whether no single image decides an item. The audit then holds the task to that."""
    shows_images_as_they_are: ClassVar[bool] = False
    """Whether it only resizes them, and so may use those under a no-derivatives licence."""
    takes_model_distractors: ClassVar[bool] = False
    unanswerable_by: ClassVar[tuple[Strategy, ...]] = ("remove_option",)
    """The strategies that truly make one of its questions unanswerable."""
    usual_strategies: ClassVar[tuple[Strategy, ...] | None] = None
    """Those that are used unless the recipe names some. Default: all of them."""
    proves_twins: ClassVar[bool] = True
    """If so, a twin has an option removed, or is one of its record's `unanswerable`."""
    when_none_is_right: ClassVar[str] = (
        f'Answer "{NONE_OF_THESE}" if no other option is right, or if the images do not decide it.'
    )
    picks_partners: ClassVar[bool] = False
    """Whether a draw's samples after the first are candidates, any of which it can do without."""
    may_show_no_difference: ClassVar[bool] = False
    outcomes: ClassVar[int] = 1
    """For the default plan: how many options there are, any of which `make` can make true."""
    takes_options: ClassVar[bool] = True
    """Whether a recipe can say how many `options` a question has."""
    usual_wording: ClassVar[tuple[str, ...]] = ()
    usual_context: ClassVar[str] = ""
    blanks: ClassVar[tuple[str, ...]] = ()
    """What `make` fills in, which the wording and the context may name in braces."""
    vital_blanks: ClassVar[tuple[str, ...]] = ()
    """Those without which the question has no single answer."""

    max_draws: int = Field(12, ge=1)
    """How often one sample may be drawn on before a shortfall is reported."""
    max_side: int = Field(768, ge=224, le=4096)
    """Larger images are reduced to this many pixels."""
    image_format: ImageFormat = "jpeg"
    strategies: tuple[Strategy, ...] | None = Field(None, min_length=1)
    """How twins may be made unanswerable."""
    wording: Texts | None = Field(None, min_length=1)
    """The question, or several ways to put it."""
    nouns: dict[str, Reason] = {}
    """The words for the source's labels, as in `{RBC: red blood cell}`."""
    context: str | None = None
    """Text to show before the question."""
    relationship: Relationship | None = None
    """For the `relationship` column."""
    options: int = Field(4, ge=2, le=8)
    """How many options a question has, in a task that can vary that."""

    @property
    def twin_strategies(self) -> tuple[Strategy, ...]:
        return self.strategies or self.usual_strategies or self.unanswerable_by

    @property
    def twin_count(self) -> int:
        return round(self.count * self.unanswerable)

    @property
    def record_count(self) -> int:
        """Twins need no records of their own, but unchanged pairs can only be cut afterwards."""
        return self.count - self.twin_count * (not self.may_show_no_difference)

    @property
    def options_beside_none(self) -> int:
        """The fewest other options of an item that shows "None of these"."""
        if not self.takes_options:
            return 2
        return max(2, self.options - ("remove_option" in self.twin_strategies))

    @model_validator(mode="before")
    @classmethod
    def _hard_items_take_more_draws(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("difficulty") == "hard":
            return {"max_draws": _DRAWS_A_HARD_ITEM * cls.model_fields["max_draws"].default} | given
        return given

    @model_validator(mode="after")
    def _settings_fit_the_task(self) -> Self:
        if self.distractors == "llm" and not self.takes_model_distractors:
            raise ValueError(
                f"{self.task} draws its options before its answer, so a model has none to make. "
                "Remove `distractors`."
            )
        if "options" in self.model_fields_set and not self.takes_options:
            raise ValueError(f"{self.task} has a fixed number of options. Remove `options`.")
        if unfit := [name for name in self.twin_strategies if name not in self.unanswerable_by]:
            raise ValueError(
                f"'{unfit[0]}' would not make {self.task} unanswerable. Choose `strategies` from: "
                f"{', '.join(self.unanswerable_by)}."
            )
        options = self.options_beside_none + 1
        if self.unanswerable * options > 1 + 1e-9:
            raise ValueError(
                f'"{NONE_OF_THESE}" must be right in 1 of {options} items that show it, so '
                f"`unanswerable` can be at most {100 // options / 100}, not {self.unanswerable}."
            )
        return self

    @model_validator(mode="after")
    def _blanks_can_be_filled(self) -> Self:
        known = ", ".join(f"{{{name}}}" for name in self.blanks) or "none"
        wordings = self.wording or self.usual_wording
        if not wordings or isinstance(wordings, str):
            raise ValueError(f"{self.task} needs a `usual_wording`: a tuple of phrasings.")
        for text in wordings:
            named = blanks_in(text) | blanks_in(self._context)
            if unknown := sorted(named - set(self.blanks)):
                raise ValueError(
                    f"{self.task} cannot fill in {{{unknown[0]}}}. Its blanks are: {known}. "
                    "Write a brace itself twice."
                )
            if unnamed := [name for name in self.vital_blanks if name not in named]:
                raise ValueError(f"The wording '{text}' needs the blank {{{unnamed[0]}}}.")
        return self

    @field_validator("nouns")
    @classmethod
    def _nouns_are_words(cls, nouns: dict[str, str]) -> dict[str, str]:
        for label, noun in nouns.items():
            if not any(map(str.isalpha, noun)) or spoken(noun) != noun.replace("_", " "):
                raise ValueError(f"the noun for '{label}' must be plain words on one line")
        return nouns

    @abstractmethod
    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        """The draw's records, or raises Skip. They may be cut short to meet the count."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        """By default each sample is drawn on alone, and takes the outcomes in turn."""
        return self.plan_singly(samples, rng, self.outcomes)

    def plan_again(
        self, samples: Sequence[Sample], rng: KeyedRng, in_review: Mapping[str, int]
    ) -> Plan:
        """Override it where one more sample would change many draws, and so lose verdicts.

        `in_review` counts the items under review by the `draw` that `make` put in their evidence.
        """
        return self.plan(samples, rng)

    def plan_singly(self, samples: Sequence[Sample], rng: KeyedRng, outcomes: int) -> Plan:
        return Plan(self._single_draws(make_pools(samples, rng), rng, outcomes), outcomes)

    def alters_images(self) -> bool:
        """Override it where settings decide."""
        return not self.shows_images_as_they_are

    def required(self) -> Needs:
        """Override it where settings decide what is needed."""
        return self.needs

    def described_needs(self) -> list[str]:
        return [" or ".join(choices) for choices in self.required()]

    @property
    def labels_used(self) -> set[Annotation]:
        asked = {kind for choices in self.required() for kind in choices}
        return {*asked, *self.also_uses} - {Annotation.IMAGE, Annotation.SET}

    def unmet_need(self, sample: Sample) -> str | None:
        for choices, described in zip(self.required(), self.described_needs(), strict=True):
            if not any(map(sample.has, choices)):
                return described
        return None

    def question(self, studio: Studio, images: int, blanks: Mapping[str, object] = {}) -> str:
        return with_images(self.worded(studio, blanks), images)

    def worded(self, studio: Studio, blanks: Mapping[str, object] = {}) -> str:
        """The records of one draw share their wording, which so tells nothing of their answers."""
        wordings = self.wording or self.usual_wording
        turn = int(digest(studio.task, [sample.id for sample in studio.samples])[:8], 16)
        return wordings[turn % len(wordings)].format_map(blanks)

    def any_wording(
        self, studio: Studio, blanks: Mapping[str, object] = {}, usual: Sequence[str] = ()
    ) -> str:
        """Unlike `worded`, it varies between the draws on a sample."""
        return studio.random.choice(self.wording or usual or self.usual_wording).format_map(blanks)

    def blanks_used(self) -> set[str]:
        """By the recipe's own wording and context."""
        return set().union(*map(blanks_in, (*(self.wording or ()), self.context or "")))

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
        if "question" not in fields:
            fields["question"] = self.question(studio, len(pictures), blanks)
        return studio.record(pictures, context=context, **fields)

    @property
    def _context(self) -> str:
        return self.usual_context if self.context is None else self.context

    def _single_draws(
        self, pools: list[Pool], rng: KeyedRng, outcomes: int
    ) -> Iterator[list[Draw]]:
        for turn in range(self.max_draws):
            yield [
                Draw(
                    key=f"{sample.id}#{turn}",
                    samples=(sample,),
                    group_id=pool.id,
                    outcome=(rng.roll("outcome", sample.id) + turn) % outcomes,
                    detail=turn,
                )
                for pool in pools
                for sample in pool.samples
            ]


TASKS: Registry[type[Generator]] = Registry("task", "m4forge.tasks", "m4forge.rules.tasks")
