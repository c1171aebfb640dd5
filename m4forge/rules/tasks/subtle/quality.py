from collections.abc import Mapping, Sequence
from random import Random
from typing import Self

from pydantic import Field, model_validator

from m4forge.imaging.degradations import DEGRADATIONS, KINDS, Kind
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View
from m4forge.rules.editing.toggling import toggled_coins
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair, shown_view
from m4forge.rules.wording import with_images
from m4forge.schemas.record import NO_DIFFERENCE, Record
from m4forge.schemas.sample import Sample

_OPTIONS: dict[Kind, str] = {
    "blur": "Blur",
    "compression": "Compression blocks",
    "exposure": "Exposure (brightness)",
    "noise": "Noise (grain)",
}
_WORSE: dict[Kind, str] = {
    "blur": "is blurrier",
    "compression": "has stronger compression blocks",
    "exposure": "is darker",
    "noise": "is noisier",
}
# Compression blurs too, so an item offers only one of the two.
_RESPECTS: tuple[tuple[Kind, ...], ...] = (("blur", "compression"), ("exposure",), ("noise",))


@TASKS.register("subtle_quality")
class SubtleQuality(Subtle):
    """Do the images differ in blur, compression, exposure or noise?"""

    kind = "quality"
    covers = ("subtlebench:quality",)
    usual_wording = (
        "How, if at all, do the two images differ in quality?",
        "Both images may have flaws. Which flaw, if any, is stronger in one than in the other?",
        "At most one aspect of image quality differs between the images. Which?",
        "Compare the quality of the two images. What is different, if anything?",
    )
    may_show_no_difference = True

    degradations: tuple[Kind, ...] = Field(KINDS, min_length=1)
    """Those that may be applied and offered."""

    @model_validator(mode="after")
    def _twins_have_options_to_show(self) -> Self:
        if self.unanswerable and len(self._respects()) < 2:
            raise ValueError(
                "`unanswerable` needs two `degradations` that can be offered together, which blur "
                "and compression cannot. Add exposure or noise."
            )
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return self.plan_singly(samples, rng, len(self._respects()) + 1)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        view, random = shown_view(self, studio), studio.random
        kinds = [random.choice(choices) for choices in self._respects()]
        levels = {kind: self._levels(kind, random) for kind in kinds}
        _check_all_show(view, levels, random)

        coins = toggled_coins(len(kinds), draw.outcome, random)
        chosen = [
            {kind: levels[kind][high] for kind, high in zip(kinds, own, strict=True)}
            for own in coins
        ]
        changed, caption = None, "The images are of the same quality."
        if draw.outcome < len(kinds):
            changed, worse = kinds[draw.outcome], coins[1][draw.outcome]
            caption = f"Image {1 + worse} {_WORSE[changed]} than image {2 - worse}, all over."

        def measure(one: Pixels, other: Pixels) -> float:
            measured = [changed] if changed else kinds
            return max(DEGRADATIONS[kind].measure(one, other) for kind in measured)

        options = [*(_OPTIONS[kind] for kind in kinds), NO_DIFFERENCE]
        record = ask_of_pair(
            self,
            studio,
            [_degraded(view, own, random) for own in chosen],
            changed,
            measure,
            caption,
            [_heaviest(view, levels, random)],
            question=with_images(self.any_wording(studio)),
            candidates=options,
            answer=options[draw.outcome],
            evidence={kind: [own[kind] for own in chosen] for kind in kinds},
        )
        return [record]

    def _respects(self) -> list[list[Kind]]:
        allowed = ([kind for kind in kinds if kind in self.degradations] for kinds in _RESPECTS)
        return [kinds for kinds in allowed if kinds]

    def _levels(self, kind: Kind, random: Random) -> tuple[float, float]:
        low = random.uniform(*DEGRADATIONS[kind].base)
        return round(low, 2), round(low + self.between(*DEGRADATIONS[kind].steps), 2)


def _degraded(view: View, levels: Mapping[Kind, float], random: Random) -> View:
    for kind, level in levels.items():
        seed = random.randrange(10**6)
        pixels = DEGRADATIONS[kind].apply(view.pixels, level, Random(seed))
        view = view.edited(pixels, op=kind, level=level, seed=seed)
    return view


def _heaviest(view: View, levels: Mapping[Kind, tuple[float, float]], random: Random) -> View:
    """Encodes to more bytes than any variant, or a large file would say "noise".

    The two files are padded to one length, and a pair that differs in noise always has a noisy one.
    """
    strongest = levels["noise"][1] if "noise" in levels else 0
    return _degraded(view, {"noise": 1.4 * strongest + 3}, random)


def _check_all_show(view: View, levels: Mapping[Kind, tuple[float, float]], random: Random) -> None:
    """Each is tried with the others at their high level, where they hide it best."""
    highs = {kind: high for kind, (_, high) in levels.items()}
    worst = _degraded(view, highs, random).pixels
    for kind, (low, _) in levels.items():
        better = _degraded(view, highs | {kind: low}, random).pixels
        if DEGRADATIONS[kind].measure(worst, better) < HEADROOM:
            raise Skip(f"a change of {kind} would not show")
