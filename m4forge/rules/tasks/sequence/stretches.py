"""What the generators that ask about stretches of a sequence share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from m4forge.rules.option_sets import plan_option_sets
from m4forge.rules.options import image_options
from m4forge.rules.pools import make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import released_alike
from m4forge.rules.studio import Studio
from m4forge.rules.task import Draw, Generator, Plan, Skip
from m4forge.rules.tasks.sequence.stills import Still, all_differ, progresses, stills_of
from m4forge.rules.wording import as_sentence
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Picture, Record
from m4forge.schemas.sample import Annotation, Sample

T = TypeVar("T")


class Turn(NamedTuple):
    """Lets the draws on one sample take different ones of the choices that its pixels allow."""

    number: int
    rng: KeyedRng

    def take(self, choices: Sequence[T], sample: Sample) -> T:
        if self.number >= len(choices):
            raise Skip("all of its usable stretches are taken")
        return self.rng.shuffled(choices, key=lambda one: (sample.id, str(one)))[self.number]


def plan_turns(task: Generator, samples: Sequence[Sample], rng: KeyedRng, shortest: int) -> Plan:
    """Each draw has one sample, and a Turn as its detail."""
    fit, dropped = _sifted(task, samples, shortest)
    pools = make_pools(fit, rng)
    rounds = (
        [
            Draw(f"{sample.id}#{turn}", (sample,), pool.id, detail=Turn(turn, rng))
            for pool in pools
            for sample in pool.samples
        ]
        for turn in range(task.max_draws)
    )
    return Plan(rounds, records_per_draw=task.options, dropped=dropped)


def plan_alike(
    task: Generator,
    samples: Sequence[Sample],
    rng: KeyedRng,
    shortest: int,
    size: int,
    pool_size: int,
) -> Plan:
    """Each draw has `size` samples of one category, and of one group if that is enough."""
    fit, dropped = _sifted(task, samples, shortest)
    plan = plan_option_sets(
        fit,
        rng,
        size=size,
        rounds=task.max_draws,
        answer=lambda sample: sample.id,
        kind=lambda sample: sample.category,
        pool_size=pool_size,
    )
    return replace(plan, records_per_draw=task.options, dropped=[*dropped, *plan.dropped])


def released_rows(
    task: Generator, studio: Studio, stretches: Sequence[tuple[Sample, Iterable[int]]]
) -> list[list[Picture]]:
    """These images of each sample, all at one size."""
    rows = [[studio.view(sample, at) for at in places] for sample, places in stretches]
    return released_alike(studio, rows, task.max_side)


def offer_last_images(
    task: Generator,
    studio: Studio,
    rows: Sequence[Sequence[Picture]],
    blanks: Mapping[str, object],
    convention: str = "",
    **fields: Any,
) -> list[Record]:
    """Each row asks which of the rows' last images is its own.

    A spare row, beyond the number of options, makes a twin: its own is not offered.
    """
    offered = [row[-1] for row in rows[: task.options]]
    twins = {}
    if len(rows) > task.options:
        twins["replace_other_images"] = studio.unanswerable([*rows[-1][:-1], *offered])
    # Twins of two records would be one and the same item.
    twinned = studio.random.randrange(task.options)
    return [
        task.ask(
            studio,
            [*rows[right][:-1], *offered],
            blanks,
            convention,
            **image_options(len(rows[right]) - 1, task.options, right),
            unanswerable=twins if right == twinned else {},
            **fields,
        )
        for right in studio.random.sample(range(task.options), task.options)
    ]


def _sifted(
    task: Generator, samples: Sequence[Sample], shortest: int
) -> tuple[list[Sample], list[Drop]]:
    fit, dropped = [], []
    for sample in samples:
        if len(sample.images) < shortest:
            dropped.append(Drop(f"has fewer than {shortest} images", sample.id))
        elif (Annotation.TEXTS,) in task.required() and len(sample.texts) != len(sample.images):
            dropped.append(Drop("has not one text for each image", sample.id))
        else:
            fit.append(sample)
    return fit, dropped


def windows(count: int, length: int, gaps: Iterable[int] = (1,)) -> Iterator[range]:
    """Every run of `length` evenly spaced places among `count`."""
    for gap in sorted(set(gaps)):
        for first in range(count - (length - 1) * gap):
            yield range(first, first + length * gap, gap)


def within_window(stills: Sequence[Still], window: range) -> list[Still]:
    return [stills[at] for at in window]


def moving_windows(studio: Studio, sample: Sample, length: int, gaps: Sequence[int]) -> list[range]:
    """Those in which a video's frames show their order."""

    def find() -> list[range]:
        stills = stills_of(studio, sample)
        runs = windows(len(stills), length, gaps)
        return [window for window in runs if progresses(within_window(stills, window))]

    return studio.memo(("moving windows", sample.id, length, *gaps), find)


def step_windows(studio: Studio, sample: Sample, length: int) -> list[range]:
    """Runs of steps whose images can be told apart."""
    stills = stills_of(studio, sample)
    return [one for one in windows(len(stills), length) if all_differ(within_window(stills, one))]


def numbered_steps(texts: Iterable[str]) -> str:
    return " ".join(f"({number}) {as_sentence(text)}" for number, text in enumerate(texts, 1))
