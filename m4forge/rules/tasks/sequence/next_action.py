"""K episodes of one app share their K next taps as options, so each is right once.

Only actions at a point are asked about: the goal's text alone would tell what is to be typed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field

from m4forge.imaging.views import within
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.sequence.stretches import plan_alike
from m4forge.rules.wording import unmarked
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_NUMBER = r"\s*(\d+(?:\.\d+)?)\s*"
_POINT = re.compile(rf"[(\[]{_NUMBER},{_NUMBER}[)\]]")
_MOST_TRIES = 200


class _Tap(NamedTuple):
    step: int
    words: tuple[str, str]
    """Before the point and after it."""
    across: float
    down: float
    """Both in shares of the screen."""

    def spelt(self, size: Size) -> str:
        x, y = round(self.across * size.width), round(self.down * size.height)
        return f"({min(x, size.width - 1)}, {min(y, size.height - 1)})".join(self.words)


@TASKS.register("next_action")
class NextAction(Generator):
    """Which action on the last screen comes next, on the way to the goal?"""

    shows_images_as_they_are = True
    needs = ((Annotation.SEQUENCE,), (Annotation.TEXTS,), (Annotation.CAPTIONS,))
    usual_wording = (
        "Which action comes next?",
        "What should be done on the last screen?",
        "Which action on the last screen moves towards the goal?",
    )
    usual_context = "The images are the latest screens, in order. The goal: {goal}"
    blanks = ("goal",)
    vital_blanks = ("goal",)
    # The next action is taken on the last screen, which with the goal mostly decides it.
    compares_images = False

    frames: int = Field(3, ge=2, le=MOST_IMAGES)
    """How many screens are shown, the last being the one to act on."""
    grid: float | None = Field(None, gt=0)
    """What the source's coordinates run up to on both axes, such as 1000. Default: pixels."""
    least_apart: float = Field(0.06, gt=0, lt=0.5)
    """The share of the screen's height between any two options. Controls may span its width."""
    pool_size: int = Field(8, ge=0)
    """The fewest episodes in a pool. Larger pools give more items, and fewer groups."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        pointless = [one for one in samples if not self._steps(one)]
        fit = [one for one in samples if self._steps(one)]
        plan = plan_alike(self, fit, rng, self.frames, self.options, self.pool_size)
        reason = f"has no action at a point from screen {self.frames} on"
        dropped = [*(Drop(reason, sample.id) for sample in pointless), *plan.dropped]
        return replace(plan, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        taps = self._taps_apart(studio)
        rows = [
            [studio.view(sample, at) for at in range(tap.step + 1 - self.frames, tap.step + 1)]
            for sample, tap in zip(draw.samples, taps, strict=True)
        ]
        # Stretched and never cropped, so that a share of the screen stays the same spot.
        size = within(min(row[-1].size for row in rows), 1, self.max_side)
        if any((view.size[0] > view.size[1]) != (size[0] > size[1]) for r in rows for view in r):
            raise Skip("some screens are upright and some are not")
        pictures = studio.release([view.resized(size) for row in rows for view in row])
        options = tuple(tap.spelt(size) for tap in taps)
        convention = (
            f"Each screen is {size.width} pixels wide and {size.height} high. "
            "A point is (x, y), measured from the top left."
        )
        return [
            self.ask(
                studio,
                pictures[at * self.frames : (at + 1) * self.frames],
                {"goal": unmarked(sample.captions[0])},
                convention,
                answer=options[at],
                candidates=options,
                evidence={"step": taps[at].step, "action": sample.texts[taps[at].step]},
            )
            for at, sample in enumerate(draw.samples)
        ]

    def _steps(self, sample: Sample) -> list[int]:
        steps = range(self.frames - 1, len(sample.texts))
        return [step for step in steps if len(_POINT.findall(sample.texts[step])) == 1]

    def _taps_apart(self, studio: Studio) -> list[_Tap]:
        """One of each episode. They are worded alike, or the words would tell whose each is."""
        choices = [self._taps(studio, sample) for sample in studio.samples]
        for _ in range(_MOST_TRIES):
            taps = list(map(studio.random.choice, choices))
            heights = pairwise(sorted(tap.down for tap in taps))
            apart = all(lower - upper >= self.least_apart for upper, lower in heights)
            if apart and len({tap.words for tap in taps}) == 1:
                return taps
        raise Skip("the episodes' actions lie too close together, or are worded differently")

    def _taps(self, studio: Studio, sample: Sample) -> list[_Tap]:
        taps = []
        for step in self._steps(sample):
            before, x, y, after = _POINT.split(unmarked(sample.texts[step]))
            width, height = (self.grid,) * 2 if self.grid else studio.view(sample, step).size
            taps.append(_Tap(step, (before, after), float(x) / width, float(y) / height))
        if any(max(tap.across, tap.down) > 1 for tap in taps):
            raise Skip("an action lies off its screen; check `grid`")
        return taps
