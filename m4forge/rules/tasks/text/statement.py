from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from m4forge.rules.equivalence import plain_form
from m4forge.rules.pools import grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan
from m4forge.rules.tasks.text.described import released_whole
from m4forge.rules.wording import as_sentence
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_ANSWERS = {True: "True", False: "False"}


class _Claim(NamedTuple):
    sample: Sample
    text: str
    true: bool

    @property
    def name(self) -> str:
        return f"{self.sample.id} ({self.text})"


_Pair = tuple[_Claim, _Claim]
"""A true claim and a false one."""


@TASKS.register("statement")
class StatementCheck(Generator):
    """Is this statement true of these images?"""

    shows_images_as_they_are = True
    needs = ((Annotation.SET,), (Annotation.STATEMENTS,))
    unanswerable_by = ()
    blanks = vital_blanks = ("statement",)
    usual_wording = (
        'Is this statement true or false of the images? "{statement}"',
        'Check this against the images: "{statement}" Is it true or false?',
        'True or false? "{statement}"',
    )

    options: int = Field(2, ge=2, le=2)
    """Always True and False."""
    unpaired: Literal["drop", "balance"] = "drop"
    """What becomes of a statement that is not both true and false within its group."""

    @model_validator(mode="after")
    def _has_no_twins(self) -> Self:
        if self.unanswerable:
            raise ValueError(
                f"A statement is true or false of any images, so {self.task} has no twins. "
                "Remove `unanswerable`."
            )
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        # A statement may hang on any one frame, so a long sequence is not thinned.
        by_fit = grouped(samples, lambda one: len(one.images) <= MOST_IMAGES)
        dropped = [Drop(f"has more than {MOST_IMAGES} images", s.id) for s in by_fit.get(False, ())]
        matched: list[Draw] = []
        mixed: list[Draw] = []
        for pool in make_pools(map(_grouped, by_fit.get(True, ())), rng, enough=_has_both):
            claims = rng.shuffled(_claims(pool.samples), key=lambda claim: claim.name)
            left: list[_Claim] = []
            for alike in grouped(claims, lambda claim: plain_form(claim.text)).values():
                pairs, rest = _paired(alike)
                # One spelling for both, so that a slip of the pen cannot tell.
                matched += [_draw((a, b._replace(text=a.text)), pool.id) for a, b in pairs]
                left += rest
            reason = "its sentence is not true and false equally often; see `unpaired`"
            if self.unpaired == "balance":
                pairs, left = _paired(left)
                mixed += [_draw(pair, pool.id) for pair in pairs]
                reason = "left out to keep the answers balanced"
            dropped += [Drop(reason, claim.name) for claim in left]
        return Plan(iter([matched, mixed]), records_per_draw=2, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        sets = released_whole(studio, draw.samples, MOST_IMAGES, self.max_side)
        records = [
            self.ask(
                studio,
                pictures,
                {"statement": as_sentence(text)},
                answer=answer,
                candidates=tuple(_ANSWERS.values()),
                evidence={"statement": text},
            )
            for pictures, text, answer in zip(sets, draw.detail, _ANSWERS.values(), strict=True)
        ]
        return studio.random.sample(records, len(records))


def _grouped(sample: Sample) -> Sample:
    """Samples that share a sentence must share a pool to be paired."""
    group = sample.group or plain_form(sample.statements[0].text)
    return sample.model_copy(update={"group": group})


def _claims(samples: Sequence[Sample]) -> Iterator[_Claim]:
    return (_Claim(sample, one.text, one.true) for sample in samples for one in sample.statements)


def _has_both(samples: Sequence[Sample]) -> bool:
    return len({claim.true for claim in _claims(samples)}) == 2


def _paired(claims: Sequence[_Claim]) -> tuple[list[_Pair], list[_Claim]]:
    """With those that are left over."""
    pairs: list[_Pair] = []
    left: list[_Claim] = []
    for own in grouped(claims, lambda claim: len(claim.sample.images)).values():
        true, false = ([claim for claim in own if claim.true == truth] for truth in _ANSWERS)
        pairs += zip(true, false, strict=False)
        left += true[len(false) :] + false[len(true) :]
    return pairs, left


def _draw(pair: _Pair, pool: str) -> Draw:
    key = "|".join(claim.name for claim in pair)
    samples, texts = tuple(claim.sample for claim in pair), [claim.text for claim in pair]
    return Draw(key, samples, pool, detail=texts)
