from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from m4forge.imaging.appearance import glance, plainest_gap
from m4forge.imaging.views import common_size
from m4forge.rules.options import image_options
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import SMALLEST_SIDE
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan, Skip
from m4forge.rules.tasks.retrieval.hard_negatives import find_hard_negatives
from m4forge.rules.tasks.retrieval.planning import Hand, SearchPlanner
from m4forge.rules.tasks.retrieval.searches import ByLabel, ByText, Matching, Search
from m4forge.rules.tasks.retrieval.sketches import traced
from m4forge.rules.tasks.subtle.labelled import LEAST_VISIBILITY
from m4forge.rules.wording import category_noun
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Picture, Record, Strategy
from m4forge.schemas.sample import Annotation, Sample

# A sketch of a truck fits any truck, unless it is said to be of one.
_ONE_INDIVIDUAL = "The sketch is of one particular thing: another of its kind does not count."
_WORDINGS = {
    "identity": (
        "Which of the other images shows the same {noun} as image 1?",
        "Look at the {noun} in image 1. Which other image shows the same one?",
        "Image 1 shows one particular {noun}. In which other image does it appear?",
    ),
    "category": (
        "Which of the other images shows the same kind of thing as image 1?",
        "Which image shows something from the same category as image 1?",
        "Which other image shows the same type of subject as image 1?",
    ),
    "sketch": (
        "Image 1 is a sketch. Which of the other images shows what it depicts?",
        "Which picture matches the sketch in image 1?",
        "Someone drew image 1 to search for a picture. Which one should be found?",
    ),
    "text": (
        'Which image does this describe? "{caption}"',
        'Find the image that fits this caption: "{caption}"',
        'Which image should a search for this text find? "{caption}"',
    ),
}
_NEEDS = {
    "identity": (Annotation.IDENTITY,),
    "category": (Annotation.CATEGORY,),
    "sketch": (Annotation.IDENTITY, Annotation.CATEGORY),
    "text": (Annotation.CAPTIONS,),
}


@TASKS.register("retrieval")
class Retrieval(Generator):
    """Which image matches the query: the same individual, class, sketch or caption?"""

    usual_wording = _WORDINGS["identity"]
    blanks = ("noun", "caption")
    unanswerable_by = ("replace_answer_image", "replace_other_images", "key_word")

    by: Literal["identity", "category", "sketch", "text"] = "identity"
    """What the right image shares with the query. A sketch goes by identity, or else category."""
    hardness: float = Field(1, ge=0, le=1)
    """1 takes the most alike as wrong options; 0 takes any, of any category."""
    pool_size: int = Field(10, ge=2, le=64)
    """Among how many identities, categories or captioned images the wrong options are sought."""
    trace: bool = False
    """For `by: sketch` on a source without sketches: trace them from other photographs."""
    fair_backgrounds: bool = True
    """Whether to avoid matches that the query's background would give away."""

    @model_validator(mode="before")
    @classmethod
    def _worded_for_its_query(cls, entry: Any) -> Any:
        if isinstance(entry, dict) and not entry.get("wording"):
            return entry | {"wording": _WORDINGS.get(str(entry.get("by")))}
        return entry

    @model_validator(mode="after")
    def _settings_fit_the_query(self) -> Self:
        for text in self.wording or self.usual_wording:
            if ("{caption}" in text + (self.context or "")) != (self.by == "text"):
                raise ValueError(f"'{text}' must have {{caption}} with `by: text`, and only then.")
        if self.trace and self.by != "sketch":
            raise ValueError("Only sketches are traced. Remove `trace`, or set `by: sketch`.")
        if unfit := [name for name in self.twin_strategies if name not in self._sound_strategies]:
            raise ValueError(
                f"'{unfit[0]}' does not apply to `by: {self.by}`. Choose `strategies` from: "
                f"{', '.join(self._sound_strategies)}."
            )
        return self

    @property
    def twin_strategies(self) -> tuple[Strategy, ...]:
        return self.strategies or self._sound_strategies

    def required(self) -> Needs:
        return (Annotation.IMAGE,), _NEEDS[self.by]

    def alters_images(self) -> bool:
        return self.trace

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        sketches = [sample for sample in samples if sample.sketch]
        if self._asks_with_sketches and not sketches:
            reason = "there are no sketches, and `trace` is off"
            return Plan(iter(()), dropped=[Drop(reason, sample.id) for sample in samples])
        unwanted = [] if self._asks_with_sketches or self.by == "text" else sketches
        wanted = [sample for sample in samples if not (unwanted and sample.sketch)]
        # One more where there are twins: each item then lacks one image, and none is the odd one.
        size = self.options + (self.unanswerable > 0)
        plan = SearchPlanner(
            self._matching(wanted), rng, size, self.pool_size, self.hardness > 0, self.max_draws
        ).plan(wanted)
        return replace(plan, dropped=[*plan.dropped, *(Drop("a sketch", s.id) for s in unwanted)])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        hand: Hand = draw.detail
        is_guarded = self.fair_backgrounds and self.by in ("identity", "category")
        rivals = partial(find_hard_negatives, hand, studio, self.hardness, elsewhere=is_guarded)
        negatives, lineups = studio.memo(hand.name, rivals)
        if hand.rank >= len(lineups):
            raise Skip("too few left without copies, shared backgrounds and second right answers")
        lineup = lineups[hand.rank]
        matches = negatives.fairest_matches(lineup)
        if is_guarded and negatives.background_tells(lineup, matches):
            raise Skip("the backgrounds give the matches away")
        queries, offered = self._released(lineup, matches, studio)
        kinds = {search.query.category for search in lineup}
        noun = category_noun(*kinds) if len(kinds) == 1 and None not in kinds else "subject"
        blanks = [{"noun": noun, "caption": search.caption} for search in lineup]
        is_particular = self.by == "sketch" and lineup[0].key == lineup[0].query.identity
        convention = _ONE_INDIVIDUAL if is_particular else ""
        # One for the draw, as two strategies would give the same twin twice.
        strategy = studio.random.choice(self.twin_strategies)
        places = studio.random.sample(range(self.options), self.options)
        places.append(studio.random.randrange(self.options))

        def record(own: int) -> Record:
            *others, spare = ((own + step) % len(lineup) for step in range(1, self.options + 1))
            studio.random.shuffle(others)

            def images(query: int, match: int) -> list[Picture]:
                order = [*others[: places[own]], match, *others[places[own] :]]
                return [*queries[query : query + 1], *(offered[at] for at in order)]

            shown, twins = images(own, own), {}
            if self.unanswerable:
                query, match = (own, spare) if strategy == "replace_answer_image" else (spare, own)
                question = self.question(studio, len(shown), blanks[query])
                context = f"{self._context.format_map(blanks[query])} {convention}".strip()
                twins[strategy] = studio.unanswerable(
                    images(query, match), question=question, context=context
                )
            return self.ask(
                studio,
                shown,
                blanks[own],
                convention,
                unanswerable=twins,
                evidence={"by": self.by, "shared": lineup[own].key},
                **image_options(len(shown) - self.options, self.options, places[own]),
            )

        return [record(own) for own in range(len(lineup))]

    def _released(
        self, lineup: Sequence[Search], matches: Sequence[Sample], studio: Studio
    ) -> tuple[list[Picture], list[Picture]]:
        """The queries' images, if they are images, and the matches'."""
        asked = [studio.view(search.query) for search in lineup if not search.caption]
        views = [*asked, *map(studio.view, matches)]
        size = common_size([view.size for view in views], SMALLEST_SIDE, self.max_side)
        views[: len(asked)] = map(traced, asked) if self.trace else asked
        # A caption may name something at the very edge.
        views = [view.fitted(size, 0) if self.by == "text" else view.fitted(size) for view in views]
        views = [view.filed_under(view.sample.category, view.sample.identity) for view in views]
        glances = [glance(view.pixels) for view in views[len(asked) :]]
        if any(plainest_gap(*two) < LEAST_VISIBILITY for two in combinations(glances, 2)):
            raise Skip("two images differ too little to see")
        pictures = studio.release(views)
        return pictures[: len(asked)], pictures[len(asked) :]

    def _matching(self, samples: Sequence[Sample]) -> Matching:
        if self.by == "text":
            return ByText()
        if self.by != "sketch":
            return ByLabel(self.by)
        pictured = {sample.identity for sample in samples if not sample.sketch} - {None}
        named = any(one.identity in pictured for one in samples if one.sketch or self.trace)
        return ByLabel("identity" if named else "category", self._asks_with_sketches)

    @property
    def _asks_with_sketches(self) -> bool:
        return self.by == "sketch" and not self.trace

    @property
    def _sound_strategies(self) -> tuple[Strategy, ...]:
        return "replace_answer_image", "key_word" if self.by == "text" else "replace_other_images"
