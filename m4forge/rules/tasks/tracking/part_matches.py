"""Parts of two objects that go together: by their names, or by what they are for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from m4forge.imaging.rings import ring_radius
from m4forge.rules.pools import grouped
from m4forge.rules.studio import Studio
from m4forge.rules.task import Skip
from m4forge.rules.tasks.m4bench.landmarks import Landmark, find_landmarks
from m4forge.rules.tasks.m4bench.parts import family_of, kind_of, subjects
from m4forge.rules.tasks.tracking.matches import FRAME, Match, Spot, evenest
from m4forge.schemas.sample import Object, Sample

USUAL_FUNCTIONS: dict[str, tuple[str, ...]] = {
    "gives light": ("headlight", "bulb", "lantern", "flash", "beacon"),
    "bears the weight": ("wheel", "foot", "base"),
    "is looked through": ("window", "attic window", "porthole", "viewfinder"),
    "lets people in": ("door", "hatch"),
    "lets fumes out": ("chimney", "nozzle"),
    "covers the top": ("roof", "lid"),
    "takes knocks": ("bumper", "cowcatcher"),
    "is held": ("handle", "grip"),
    "is pressed": ("switch", "shutter button"),
    "picks up signals": ("antenna", "dish"),
    "holds the load": ("suitcase", "bed"),
}


class _Ringed(NamedTuple):
    spot: Spot
    key: str
    """Equal for parts that go together."""
    role: str
    """Equal for parts that are too alike to be rival options."""
    shown: set[str]
    """The roles of all the parts in its ring."""


@dataclass(frozen=True)
class PartMatcher:
    functions: Mapping[str, str] | None
    """By a part's family. With them, objects of different categories are compared."""
    ignored: Sequence[str]
    smallest: int

    def subject(self, sample: Sample) -> Object | None:
        found = [thing for thing in subjects(sample.objects, self.smallest) if self._roles(thing)]
        return max(found, key=lambda thing: thing.box.area, default=None)

    def party(self, sample: Sample, subject: Object) -> str:
        """Samples of one party are not compared."""
        return (sample.identity or sample.id) if self.functions is None else subject.category

    def can_fill(self, members: Sequence[tuple[Sample, Object]], count: int) -> bool:
        """Whether some object has `count` parts for which other parties have a match."""
        parties = defaultdict(set)
        for sample, subject in members:
            for role in self._roles(subject):
                parties[role].add(self.party(sample, subject))
        return any(
            sum(len(parties[role]) > 1 for role in self._roles(subject)) >= count
            for _, subject in members
        )

    def may_be_shown(self, subject: Object, count: int) -> bool:
        return len(self._roles(subject)) >= count

    def matches(self, samples: Sequence[Sample], count: int, studio: Studio) -> list[Match]:
        """The candidates are on the first sample's subject, and the references on the others'."""
        random, (shown, *partners) = studio.random, samples
        close_ups = [one for other in partners for one in self._ringed(other, studio, True)]
        by_key = grouped(close_ups, lambda one: one.key)
        offered = [one for one in self._ringed(shown, studio, False) if one.key in by_key]
        by_role = list(grouped(offered, lambda one: one.role).values())
        if len(by_role) < count:
            raise Skip(f"fewer than {count} clear parts that other objects show too")

        def deal() -> list[Match] | None:
            chosen = [random.choice(alike) for alike in random.sample(by_role, count)]
            if any(one.role in other.shown for one, other in permutations(chosen, 2)):
                return None
            matches = []
            for own in chosen:
                rivals = {other.role for other in chosen} - {own.role}
                if not (clear := [one for one in by_key[own.key] if rivals.isdisjoint(one.shown)]):
                    return None
                matches.append(Match(random.choice(self._telling(clear, own)).spot, own.spot))
            return matches

        return evenest(deal, random)

    def _telling(self, references: list[_Ringed], candidate: _Ringed) -> list[_Ringed]:
        """A bulb for a headlight asks more about function than another headlight does."""
        family = family_of(candidate.spot.name)
        return [one for one in references if family_of(one.spot.name) != family] or references

    def _role(self, name: str) -> str | None:
        if name in self.ignored:
            return None
        return family_of(name) if self.functions is None else self.functions.get(family_of(name))

    def _roles(self, thing: Object) -> set[str]:
        marks = thing.parts or [point for point in thing.keypoints if point.visible]
        return {role for mark in marks if (role := self._role(mark.name))}

    def _ringed(self, sample: Sample, studio: Studio, close_up: bool) -> list[_Ringed]:
        view, subject = studio.view(sample), self.subject(sample)
        landmarks = studio.memo(("landmarks", sample.id), lambda: find_landmarks(sample, view.size))
        found = []
        for mark in landmarks:
            if subject and mark.owner.id == subject.id and (role := self._role(mark.name)):
                spot = Spot(view, mark.name, (mark.x, mark.y), subject.box)
                side = (spot.close_up if close_up else spot.overview).width
                inside = _in_ring(mark, landmarks, 2 * ring_radius(FRAME) * side / FRAME.width)
                if inside is not None:
                    key = kind_of(mark.name) if self.functions is None else role
                    shown = {role for one in inside if (role := self._role(one.name))}
                    found.append(_Ringed(spot, key, role, shown))
        return found


def _in_ring(mark: Landmark, landmarks: Sequence[Landmark], width: float) -> list[Landmark] | None:
    """None if a ring on it would not show it, or would seem to be on a smaller part."""
    ring = mark.marker(max(2, width))
    upstaged = any(
        other.family != mark.family and 0 < other.area < mark.area and other.stands_out_in(ring)
        for other in landmarks
    )
    if upstaged or not mark.is_shown_by(ring):
        return None
    return [other for other in landmarks if other.intrudes_on(ring)]
