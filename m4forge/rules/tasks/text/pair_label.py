from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from m4forge.errors import InputError
from m4forge.rules.equivalence import plain_form
from m4forge.rules.option_sets import plan_option_sets
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan
from m4forge.rules.tasks.text.caption_clash import captions_clash
from m4forge.rules.tasks.text.described import released_whole
from m4forge.rules.wording import as_sentence, unmarked
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample


@TASKS.register("pair_label")
class PairLabel(Generator):
    """What holds between these two images?"""

    shows_images_as_they_are = True
    needs = ((Annotation.SET,), (Annotation.RELATION,))
    usual_wording = (
        "How are the two images related?",
        "Compare the two images. Which option is right?",
        "Which statement about image 1 and image 2 is true?",
    )

    relations: Literal["sentences", "labels"] = "sentences"
    """Sentences may overlap in meaning. Labels are a closed set, and exclude each other."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        pairs = [sample for sample in samples if len(sample.images) == 2]
        size = self.options
        if self.relations == "labels":
            size = max(2, min(size, len(set(map(_answer, pairs)))))
        if self.unanswerable and size < self.options_beside_none + 1:
            raise InputError(
                f"{self.config} has only {size} answers to offer, and twins need "
                f"{self.options_beside_none + 1}. Remove `unanswerable`, or set `options` to the "
                "number of labels if there are 3 or more."
            )
        by_first = grouped(pairs, lambda pair: pair.images[0].location).values()
        families = {min(pair.id for pair in own): own for own in by_first}
        # Where an image comes with enough answers, it is shown with each, and so tells none.
        anchors = {
            pair.id: name
            for name, own in families.items()
            if len(set(map(_answer, own))) >= size
            for pair in own
        }

        def clash(one: Sample, other: Sample) -> bool:
            if anchors.get(one.id) != anchors.get(other.id):
                return True
            return self.relations == "sentences" and captions_clash(one, other)

        plan = plan_option_sets(
            [_for_planning(pair, name) for name, own in families.items() for pair in own],
            rng,
            size=size,
            rounds=self.max_draws,
            answer=_answer,
            clash=clash,
            pool_size=0 if len(anchors) == len(pairs) else 2 * size,
        )
        dropped = [Drop("has more than 2 images", s.id) for s in samples if len(s.images) > 2]
        return replace(plan, dropped=[*dropped, *plan.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        written = as_sentence if self.relations == "sentences" else unmarked
        answers = [written(str(sample.relation)) for sample in draw.samples]
        sets = released_whole(studio, draw.samples, 2, self.max_side)
        return [
            self.ask(
                studio,
                pictures,
                answer=answer,
                candidates=tuple(sorted(answers)),
                evidence={"relation": sample.relation},
            )
            for sample, pictures, answer in zip(draw.samples, sets, answers, strict=True)
        ]


def _answer(pair: Sample) -> str:
    return plain_form(str(pair.relation))


def _for_planning(pair: Sample, family: str) -> Sample:
    """Its relation clashes as a caption would. Pairs with one first image share a pool."""
    group = pair.group or pair.identity or family
    return pair.model_copy(update={"captions": (pair.relation,), "objects": (), "group": group})
