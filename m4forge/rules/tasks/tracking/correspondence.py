from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from m4forge.imaging.rings import ring_options, with_numbered_rings, with_ring
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan
from m4forge.rules.tasks.m4bench.parts import family_of
from m4forge.rules.tasks.tracking.depth_matches import depth_matches
from m4forge.rules.tasks.tracking.matches import FRAME, Match, labelled_matches, made_matches
from m4forge.rules.tasks.tracking.part_matches import USUAL_FUNCTIONS, PartMatcher
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Object, Sample
from m4forge.schemas.settings import Texts

_CONVENTIONS = {
    "point": "",
    "part": "Left and right count as the same part.",
    "function": "Match the parts by what they are for.",
}
_POOL_SIZE, _PARTNERS = 8, 8


@TASKS.register("correspondence")
class Correspondence(Generator):
    """Which numbered point in image 2 corresponds to the ringed point in image 1?

    As many items as options share image 2, so each of its points is right once.
    """

    usual_wording = (
        "Which numbered point in image 2 corresponds to the ringed point in image 1?",
        "One point is ringed in image 1. Which point in image 2 matches it?",
        "Look at the centre of the ring in image 1. Which point in image 2 corresponds to it?",
    )
    picks_partners = True

    match: Literal["point", "part", "function"] = "point"
    """The same physical point, the same part of another object, or a part with the same use."""
    functions: dict[str, Texts] = USUAL_FUNCTIONS
    """For `match: function`: the names of the parts that serve each function."""
    min_object_size: int = Field(140, ge=32)
    """The longer side of the smallest object to ask about, in source pixels."""
    ignore_parts: tuple[str, ...] = ()
    """Parts that are too vague to ask about, such as `body`."""

    @model_validator(mode="after")
    def _functions_are_distinct(self) -> Self:
        if self.match == "function" and len(self.functions) < self.options:
            raise ValueError(f"{self.options} options need as many `functions`. Add some.")
        served = self._function_by_family
        for function, names in self.functions.items():
            if twice := [name for name in names if served[family_of(name)] != function]:
                raise ValueError(
                    f"'{twice[0]}' has two functions, so two options could be right. Keep one."
                )
        return self

    def required(self) -> Needs:
        if self.match == "point":
            return ((Annotation.POINTS, Annotation.DEPTHS, Annotation.IMAGE),)
        return ((Annotation.POINTS, Annotation.PARTS, Annotation.KEYPOINTS),)

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        alone = [sample for sample in samples if self.match == "point" or _has_pairs(sample)]
        matcher, subjects, dropped = self._matcher, {}, []
        for sample in samples if self.match != "point" else ():
            if _has_pairs(sample):
                continue
            if subject := matcher.subject(sample):
                subjects[sample.id] = subject
            else:
                dropped.append(Drop(f"no large object with a {self.match} to ask about", sample.id))

        def can_fill(members: Sequence[Sample]) -> bool:
            return matcher.can_fill([(one, subjects[one.id]) for one in members], self.options)

        pools = make_pools(
            [sample for sample in samples if sample.id in subjects],
            rng,
            kind=lambda sample: subjects[sample.id].category if self.match == "part" else None,
            enough=lambda members: len(members) >= _POOL_SIZE and can_fill(members),
        )
        usable = [pool for pool in pools if can_fill(pool.samples)]
        reason = f"no other objects with which it shares {self.options} {self.match}s"
        dropped += [
            Drop(reason, s.id) for pool in pools if pool not in usable for s in pool.samples
        ]
        singly = self.plan_singly(alone, rng, 1)
        rounds = (
            draws + [draw for pool in usable for draw in self._draws(pool, subjects, turn, rng)]
            for turn, draws in enumerate(singly.rounds)
        )
        return replace(singly, rounds=rounds, records_per_draw=self.options, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        sample = draw.samples[0]
        if _has_pairs(sample):
            matches = labelled_matches(sample, self.options, self._kind_of_point, studio)
        elif self.match == "point" and len(sample.images) > 1:
            matches = depth_matches(sample, self.options, studio)
        elif self.match == "point":
            matches = made_matches(studio.view(sample), self.options, studio.random)
        else:
            matches = self._matcher.matches(draw.samples, self.options, studio)
        return self._records(matches, studio)

    @property
    def _function_by_family(self) -> dict[str, str]:
        return {family_of(name): use for use, names in self.functions.items() for name in names}

    @property
    def _matcher(self) -> PartMatcher:
        functions = self._function_by_family if self.match == "function" else None
        return PartMatcher(functions, self.ignore_parts, self.min_object_size)

    def _kind_of_point(self, name: str) -> str:
        """Points of one kind would both be right."""
        if self.match == "point":
            return name
        uses = self._function_by_family if self.match == "function" else {}
        return uses.get(family_of(name), family_of(name))

    def _draws(
        self, pool: Pool, subjects: Mapping[str, Object], turn: int, rng: KeyedRng
    ) -> Iterator[Draw]:
        matcher = self._matcher
        parties = {one.id: matcher.party(one, subjects[one.id]) for one in pool.samples}
        for sample in pool.samples:
            if matcher.may_be_shown(subjects[sample.id], self.options):
                key = f"{sample.id}#{turn}"
                others = [one for one in pool.samples if parties[one.id] != parties[sample.id]]
                partners = rng.generator(key).sample(others, min(_PARTNERS, len(others)))
                yield Draw(key, (sample, *partners), pool.id)

    def _records(self, matches: Sequence[Match], studio: Studio) -> list[Record]:
        shown = matches[0].candidate
        points = [match.candidate.in_frame(shown.overview) for match in matches]
        asked = [spot.in_frame(spot.close_up) for spot, _ in matches]
        references = [
            with_ring(spot.view.cropped(spot.close_up, FRAME), point)
            for (spot, _), point in zip(matches, asked, strict=True)
        ]
        overview = with_numbered_rings(shown.view.cropped(shown.overview, FRAME), points)
        *firsts, second = studio.release([*references, overview])
        names = [match.candidate.name for match in matches]
        return [
            self.ask(
                studio,
                [first, second],
                convention=_CONVENTIONS[self.match],
                evidence={"marked": match.reference.name, "candidates": names},
                **ring_options(points, at, asked[at], 1, FRAME),
            )
            for at, (first, match) in enumerate(zip(firsts, matches, strict=True))
        ]


def _has_pairs(sample: Sample) -> bool:
    return bool(sample.points) and len(sample.images) > 1
