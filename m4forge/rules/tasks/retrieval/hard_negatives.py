"""Chooses, with the pixels at hand, which searches share their options and which match is shown."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median
from typing import NamedTuple

import numpy as np

from m4forge.imaging.appearance import Colours, colour_gaps, glance, overall_gap
from m4forge.imaging.duplicates import Likeness
from m4forge.imaging.views import View
from m4forge.rules.studio import Studio
from m4forge.rules.tasks.retrieval.planning import Hand
from m4forge.rules.tasks.retrieval.searches import Search
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Sample

_CORNER = 4
# In CIELAB units. Plain backgrounds differ by less, and then tell nothing.
_NOTICEABLE = 3
_SAME_PLACE, _ANOTHER_PLACE = 6, 15


class Look(NamedTuple):
    subject: Colours
    background: Colours
    """The mean colours of the upper and of the lower corners."""

    @classmethod
    def of(cls, view: View) -> "Look":
        whole = Box.whole(view.size)
        boxes = [thing.box.intersection(whole) for thing in view.sample.objects]
        middle = Box(whole.x2 // 5, whole.y2 // 5, whole.x2 - whole.x2 // 5, whole.y2 * 4 // 5 + 1)
        box = max((box for box in boxes if box.area), key=lambda box: box.area, default=middle)
        subject, sides = glance(view.pixels[box.slices]), glance(view.pixels)
        sides = np.hstack([sides[:, :_CORNER], sides[:, -_CORNER:]])
        corners = np.array([sides[:_CORNER], sides[-_CORNER:]]).mean(axis=(1, 2))
        # Averaged with its mirror image, so that it matters not which way it faces.
        return cls((subject + subject[:, ::-1]) / np.float32(2), corners)


@dataclass(frozen=True)
class HardNegatives:
    looks: Mapping[str, Look]
    """By the samples' ids."""
    clash: Callable[[Sample, Sample], bool]
    hardness: float

    def lineups(
        self, searches: Sequence[Search], size: int, random: random.Random
    ) -> list[list[Search]]:
        """Disjoint. Each grows from a random search, by those nearest to any that it holds."""
        waiting, found = random.sample(searches, len(searches)), []
        while len(waiting) >= size:
            lineup, open_ = [waiting.pop()], list(waiting)
            while len(lineup) < size:
                open_ = [one for one in open_ if self._can_meet(one, lineup[-1])]
                if not open_:
                    break
                open_.sort(key=lambda one: min(self._distance(one, own) for own in lineup))
                reach = round((1 - self.hardness) * (len(open_) - 1))
                lineup.append(open_.pop(random.randint(0, reach)))
            else:
                found.append(lineup)
                waiting = [one for one in waiting if all(one is not own for own in lineup)]
        return found

    def elsewhere(self, search: Search) -> Search:
        """Less the matches on the query's own background, unless most images have that too."""
        own = self.looks[search.query.id].background
        gaps = {id: overall_gap(own, look.background) for id, look in self.looks.items()}
        if median(gaps.values()) < _ANOTHER_PLACE:
            return search
        return search._replace(matches=tuple(m for m in search.matches if gaps[m.id] > _SAME_PLACE))

    def fairest_matches(self, lineup: Sequence[Search]) -> tuple[Sample, ...]:
        """One for each search, such that going by the background is right as often as a guess."""
        choices = product(*(search.matches for search in lineup))
        return min(choices, key=lambda matches: abs(self._told(lineup, matches, 0) - 1))

    def background_tells(self, lineup: Sequence[Search], matches: Sequence[Sample]) -> bool:
        return self._told(lineup, matches, _NOTICEABLE) > len(lineup) / 2

    def _told(self, lineup: Sequence[Search], matches: Sequence[Sample], lead: float) -> int:
        """How many queries are nearer in background to their own match than to any other."""
        asked = np.array([self.looks[search.query.id].background for search in lineup])
        offered = np.array([self.looks[match.id].background for match in matches])
        gaps = colour_gaps(asked[:, None], offered[None]).mean(axis=-1)
        own = gaps.diagonal().copy()
        np.fill_diagonal(gaps, np.inf)
        return int((own + lead < gaps.min(axis=1)).sum())

    def _can_meet(self, one: Search, other: Search) -> bool:
        pairs = {(a.id, b.id): (a, b) for a, b in product(one.samples, other.samples)}
        return not any(self.clash(*pair) for pair in pairs.values())

    def _distance(self, one: Search, other: Search) -> tuple[bool, bool, bool, float]:
        first, second = one.matches[0], other.matches[0]
        gap = overall_gap(self.looks[first.id].subject, self.looks[second.id].subject)
        is_alike = second.id in first.look_alikes or first.id in second.look_alikes
        return first.category != second.category, first.group != second.group, not is_alike, gap


def find_hard_negatives(
    hand: Hand, studio: Studio, hardness: float, elsewhere: bool
) -> tuple[HardNegatives, list[list[Search]]]:
    """A hand's lineups. No match in them is a copy, crop or mirror image of its query, nor, if
    it must be `elsewhere`, on a background that only the two of them have.
    """
    taken_in = {sample.id: sample for sample in studio.samples}
    looks, searches = dict[str, Look](), []
    for search in hand.searches:
        query, *matches = (studio.view(taken_in[sample.id]) for sample in search.samples)
        looks |= {view.sample.id: Look.of(view) for view in (query, *matches)}
        if not search.caption:
            asked = Likeness(query.pixels)
            matches = [view for view in matches if not asked.is_copy_of(Likeness(view.pixels))]
        if kept := tuple(view.sample for view in matches):
            searches.append(search._replace(query=query.sample, matches=kept))
    negatives = HardNegatives(looks, hand.matching.clash, hardness)
    if elsewhere:
        searches = [one for one in map(negatives.elsewhere, searches) if one.matches]
    return negatives, negatives.lineups(searches, hand.size, random.Random(hand.seed))
