from collections.abc import Iterator, Sequence
from random import Random

from m4forge.imaging.views import seen_through, square_around, within
from m4forge.rules.marks import Case, Marked, in_image
from m4forge.rules.pools import Pool, grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import SMALLEST_SIDE
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Record, Region
from m4forge.schemas.sample import Annotation, Object, Sample

_CLOSE_UP = Size(320, 320)
_CONTEXT = 2
"""How many times as wide as its object a close-up is."""
_SHORTEST_SIDE, _MOST_ELONGATED, _MOST_COVERED = 28, 2, 0.2
_POOL_SIZE, _PARTNERS = 4, 7


@TASKS.register("same_kind")
class SameKind(Marked):
    """Which box in image 2 holds an object of the kind that is marked in image 1?

    Items share image 2 and its boxes, and each asks for another of them. Image 1 is a close-up
    with the same red square whatever it shows, or the boxes' sizes would give the match away.
    """

    needs = ((Annotation.IMAGE,), (Annotation.OBJECTS,))
    picks_partners = True
    proves_twins = False
    blanks = ("box",)
    usual_wording = (
        "Which box in image 2 contains the same kind of object as the one in {box} in image 1?",
        "Look at the object in {box} in image 1. Which box in image 2 contains an object of "
        "the same type?",
        "Image 1 shows an object in {box}. Which box in image 2 contains one of the same kind?",
    )

    @property
    def options_beside_none(self) -> int:
        return max(2, self.options - 1)

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        kinds = {sample.id: {thing.category for thing in _clear(sample)} for sample in samples}

        def can_show(sample: Sample, pool: Sequence[Sample]) -> bool:
            others = (kinds[one.id] for one in pool if one is not sample)
            return len(kinds[sample.id] & set().union(*others)) >= self._fewest

        def is_enough(pool: Sequence[Sample]) -> bool:
            return len(pool) >= _POOL_SIZE and any(can_show(one, pool) for one in pool)

        def draws(pool: Pool, turn: int) -> Iterator[Draw]:
            for sample in (one for one in pool.samples if can_show(one, pool.samples)):
                key = f"{sample.id}#{turn}"
                sharing = [
                    o for o in pool.samples if o is not sample and kinds[o.id] & kinds[sample.id]
                ]
                partners = rng.shuffled(sharing, key=lambda other: (key, other.id))
                yield Draw(key, (sample, *partners[:_PARTNERS]), pool.id)

        pools = make_pools([one for one in samples if kinds[one.id]], rng, enough=is_enough)
        rounds = (
            [d for pool in pools for d in draws(pool, turn)] for turn in range(self.max_draws)
        )
        dropped = [Drop("no object that stands clear", id) for id, own in kinds.items() if not own]
        return Plan(rounds, records_per_draw=self._fewest, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        (shown, *partners), random = draw.samples, studio.random
        examples = grouped(
            ((one, thing) for one in partners for thing in _clear(one) if _fits(thing, one)),
            lambda pair: pair[1].category,
        )
        offered = _one_of_each([t for t in _clear(shown) if t.category in examples], random)
        if len(offered := offered[: self.options]) < self._fewest:
            raise Skip("too few kinds of object that other images show too")
        whole = studio.view(shown)
        second = whole.resized(within(whole.size, SMALLEST_SIDE, self.max_side))
        second = second.filed_under(whole.stem)
        boxes = [thing.box.rescaled(whole.size, second.size) for thing in offered]
        asked, cases = [random.choice(examples[thing.category]) for thing in offered], []
        for at, (sample, thing) in enumerate(asked):
            view, side = studio.view(sample), max(thing.box.width, thing.box.height)
            window = square_around(thing.box.centre, _CONTEXT * side, view.size)
            square = seen_through(_square(thing, view.size), window, _CLOSE_UP)
            pointer = Region(name="asked", image=0, box=square, role="asked")
            close_up = view.cropped(window, _CLOSE_UP).filed_under(thing.category)
            cases.append(Case([close_up, second], at, [pointer]))
        kinds = [thing.category for thing in offered]
        return [
            self.ask(
                studio,
                blanks={"box": self.pointing_at(case.pointers[0])},
                evidence={"marked": kind, "candidates": kinds},
                **fields,
            )
            for kind, case, fields in zip(
                kinds, cases, self.boxed(studio, in_image(boxes, 1), cases), strict=True
            )
        ]

    @property
    def _fewest(self) -> int:
        """Twins lose a box, so they need all that `options` promises."""
        return self.options if self.unanswerable else 2


def _clear(sample: Sample) -> list[Object]:
    """The objects whose boxes hold little of any other kind."""

    def is_clear(thing: Object) -> bool:
        box = thing.box
        rivals = (other.box for other in sample.objects if other.category != thing.category)
        return (
            thing.is_clear
            and min(box.width, box.height) >= _SHORTEST_SIDE
            and sum(box.intersection(one).area for one in rivals) <= _MOST_COVERED * box.area
        )

    return list(filter(is_clear, sample.objects))


def _fits(thing: Object, sample: Sample) -> bool:
    """Whether it fills a square, has room round it, and is not cut off by the image's edge."""
    size = sample.images[0].size or Size(0, 0)
    short, long = sorted((thing.box.width, thing.box.height))
    rivals = (other.box for other in sample.objects if other.category != thing.category)
    return (
        long <= _MOST_ELONGATED * short
        and _CONTEXT * long <= min(size)
        and Box.whole(size).contains(thing.box.grown(2))
        and sum(_square(thing, size).intersection(one).area for one in rivals)
        <= _MOST_COVERED * long**2
    )


def _square(thing: Object, size: Size) -> Box:
    return square_around(thing.box.centre, max(thing.box.width, thing.box.height), size)


def _one_of_each(things: Sequence[Object], random: Random) -> list[Object]:
    """In random order."""
    kinds = sorted(grouped(things, lambda thing: thing.category).items())
    return [random.choice(alike) for _, alike in random.sample(kinds, len(kinds))]
