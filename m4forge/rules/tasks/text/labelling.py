from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

from pydantic import Field

from m4forge.imaging.views import View
from m4forge.rules.equivalence import plain_form
from m4forge.rules.option_sets import compatible_sets, side_by_side
from m4forge.rules.options import is_catch_all
from m4forge.rules.pools import Pool, grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import released_alike, spread_over
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan
from m4forge.rules.tasks.m4bench.quartets import ids_of
from m4forge.rules.tasks.text.label_clash import labels_clash
from m4forge.rules.wording import spoken
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_Set = tuple[Sample, ...]
"""What an item shows: one sample of several images, or several samples of one image."""


@TASKS.register("labelling")
class Labelling(Generator):
    """Which label fits this clip or set of images?"""

    shows_images_as_they_are = True
    compares_images = False
    blanks = ("label", "count")
    usual_wording = (
        "Which {label} do these {count} images show?",
        "One {label} fits all of these images. Which is it?",
        "Taking the images together, which {label} is shown?",
    )

    label: Literal["category", "action", "emotion", "state"] = "category"
    """The annotation that is asked for. States are compared within a category."""
    frames: int = Field(4, ge=2, le=MOST_IMAGES)
    """How many images an item shows, spread evenly over a clip. Shorter clips show fewer."""
    one_identity: bool = False
    """Whether a set that is made of single images shows one individual, or each another."""
    pool_size: int = Field(12, ge=1)
    """How many clips or sets a pool holds at least. More gives more items, and fewer groups."""

    def required(self) -> Needs:
        needs: Needs = ((Annotation.IMAGE, Annotation.SET), (Annotation(self.label),))
        return (*needs, (Annotation.SET, Annotation.IDENTITY)) if self.one_identity else needs

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        named = grouped(samples, lambda sample: _names_something(self._label(sample)))
        dropped = [Drop(f"its {self.label} names nothing", one.id) for one in named.get(False, ())]
        schedules = []
        for pool in make_pools(named.get(True, ()), rng, kind=self._kind, enough=self._enough):
            rounds = self._rounds(pool, rng)
            first, fit = next(rounds), self._fit_for_sets(pool.samples)
            schedules.append(chain([first], rounds))
            for sample in pool.samples:
                if sample.id not in fit:
                    reason = f"too few images of its {self.label} for a set of {self.frames}"
                    dropped.append(Drop(reason, sample.id))
                elif not first:
                    reason = f"fewer than {self.options} different answers among its kind"
                    dropped.append(Drop(reason, sample.id))
        return Plan(side_by_side(schedules), records_per_draw=self.options, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        sets = list(grouped(draw.samples, self._label).items())
        # Each set shows as many images as the shortest, as their number could tell the label.
        count = min(self.frames, *(sum(len(one.images) for one in own) for _, own in sets))
        rows = [
            [view.filed_under(label) for view in _spread(own, count, studio)] for label, own in sets
        ]
        released = released_alike(studio, rows, self.max_side)
        return [
            self.ask(
                studio,
                pictures,
                {"label": self.label, "count": count},
                answer=label,
                candidates=tuple(sorted(dict(sets))),
                ordered=own[0].has(Annotation.SEQUENCE),
                evidence={self.label: [getattr(one, self.label) for one in own]},
            )
            for (label, own), pictures in zip(sets, released, strict=True)
        ]

    def _rounds(self, pool: Pool, rng: KeyedRng) -> Iterator[list[Draw]]:
        """No set is shown twice with the same options."""
        asked: set[tuple[frozenset[str], frozenset[str]]] = set()
        for turn in range(self.max_draws):
            draws = []
            for sets in self._rivals(self._sets(pool.samples, rng, turn), rng, turn):
                labels = frozenset(self._label(own[0]) for own in sets)
                items = {(frozenset(ids_of(own)), labels) for own in sets}
                if asked.isdisjoint(items):
                    asked |= items
                    shown = tuple(chain(*sets))
                    draws.append(Draw("|".join(ids_of(shown)), shown, pool.id))
            yield draws

    def _sets(self, samples: Sequence[Sample], rng: KeyedRng, turn: int) -> list[_Set]:
        if samples[0].has(Annotation.SET):
            return [(sample,) for sample in samples]
        return [
            found
            for alike in grouped(samples, self._shared).values()
            for found in compatible_sets(alike, rng, turn, self.frames, self._differing)
        ]

    def _rivals(self, sets: list[_Set], rng: KeyedRng, turn: int) -> list[list[_Set]]:
        led_by = {own[0].id: own for own in sets}

        def clash(one: Sample, other: Sample) -> bool:
            pairs = zip(led_by[one.id], led_by[other.id], strict=True)
            return any(labels_clash(*pair, self.label) for pair in pairs)

        leaders = compatible_sets(
            [own[0] for own in sets], rng, turn, self.options, self._label, clash
        )
        return [[led_by[leader.id] for leader in some] for some in leaders]

    def _enough(self, samples: Sequence[Sample]) -> bool:
        fit = self._fit_for_sets(samples).values()
        per_set = 1 if samples[0].has(Annotation.SET) else self.frames
        labels = {plain_form(self._label(sample)) for sample in fit}
        return len(labels) >= self.options and len(fit) >= self.pool_size * per_set

    def _fit_for_sets(self, samples: Sequence[Sample]) -> dict[str, Sample]:
        return {
            sample.id: sample
            for alike in grouped(samples, self._shared).values()
            if alike[0].has(Annotation.SET) or len(set(map(self._differing, alike))) >= self.frames
            for sample in alike
        }

    def _shared(self, sample: Sample) -> tuple[str, str | None]:
        return self._label(sample), sample.identity if self.one_identity else None

    def _differing(self, sample: Sample) -> str:
        return sample.id if self.one_identity else sample.identity or sample.id

    def _kind(self, sample: Sample) -> str:
        category = sample.category if self.label == "state" else ""
        return f"{category} {sample.has(Annotation.SET)}"

    def _label(self, sample: Sample) -> str:
        return spoken(getattr(sample, self.label))


def _names_something(label: str) -> bool:
    return any(map(str.isalpha, label)) and not is_catch_all(label)


def _spread(samples: Sequence[Sample], count: int, studio: Studio) -> list[View]:
    """The first image, the last, and others evenly between."""
    images = [(sample, at) for sample in samples for at in range(len(sample.images))]
    return [studio.view(*images[at]) for at in spread_over(0, len(images) - 1, count)]
