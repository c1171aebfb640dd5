import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import Field

from m4forge.imaging.views import common_size, within
from m4forge.perception.encoders import encoders_are_on
from m4forge.rules.distractors.boxes import BOX, wrong_boxes
from m4forge.rules.distractors.forms import Form, form_of, is_closed
from m4forge.rules.distractors.lending import Row
from m4forge.rules.distractors.offers import OPEN_FORMS, Offer, make_offers
from m4forge.rules.distractors.style import in_style_of
from m4forge.rules.equivalence import plain_form
from m4forge.rules.options import is_catch_all, names_letters, order_fault
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.twins.given import is_twin, linked, with_their_twins
from m4forge.rules.wording import with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import IMAGE_MARK, LETTERS, Picture, Record
from m4forge.schemas.sample import Annotation, Question, Sample
from m4forge.schemas.settings import Texts

_COORDINATES = re.compile(r"[\[(]\s*-?\d+(?:\.\d+)?\s*[, ]\s*-?\d")


@TASKS.register("question_answering")
class QuestionAnswering(Generator):
    """Whatever the source asks: its open questions, turned into multiple choice."""

    shows_images_as_they_are = True
    needs = ((Annotation.QUESTION,),)
    usual_wording = ("{question}",)
    blanks = vital_blanks = ("question",)
    compares_images = proves_twins = False
    takes_model_distractors = True
    unanswerable_by = (
        "remove_option",
        "replace_answer_image",
        "replace_other_images",
        "key_word",
        "shuffle",
        "unrelated",
    )
    usual_strategies = ("remove_option", "replace_answer_image")

    options: int = Field(4, ge=2, le=10)
    """How many options an open question gets. One that has only two possible answers gets two."""
    keep_options: bool = True
    """Whether to keep the options that a source already has."""
    by_meaning: bool = Field(default_factory=encoders_are_on)
    """Whether the sentence encoder finds the like questions. Default: if it is installed."""
    kinds: Texts = ()
    """Takes only questions of these kinds, such as a benchmark's tasks."""
    skip: Texts = ()
    """Leaves out the questions that contain one of these texts, in capitals or not."""
    min_images: int = Field(1, ge=1, le=MOST_IMAGES)
    """Questions about fewer images are left out."""
    max_images: int = Field(MOST_IMAGES, ge=1, le=MOST_IMAGES)
    """Questions about more are left out too, since any of the images may hold the answer."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        rows, dropped = [], []
        for sample, question in ((s, s.question) for s in samples if s.question):
            form = form_of(sample, question, self.keep_options)
            if fault := _fault(question, form) or self._unwanted(sample, question, form):
                dropped.append(Drop(fault, sample.id))
            else:
                rows.append(Row(sample, question, form, rng.roll("row", sample.id) / 2**64))
        offers = make_offers(rows, self.options, self.distractors == "llm", self.by_meaning, rng)

        def draw(together: list[Offer]) -> Draw:
            asked = [offer.row.sample for offer in together]
            lent = [sample for offer in together for sample in offer.lenders]
            samples = tuple({sample.id: sample for sample in asked + lent}.values())
            detail = [(offer, offers.pool_of[offer.row]) for offer in together]
            return Draw(asked[0].id, samples, detail[0][1], detail=detail)

        rounds = [list(map(draw, one)) for one in (with_their_twins(offers.fair), offers.reserve)]
        per_draw = round(len(rows) / max(1, sum(map(len, rounds)))) or 1
        return Plan(iter(rounds), records_per_draw=per_draw, dropped=[*dropped, *offers.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        samples = {sample.id: sample for sample in draw.samples}
        records = {}
        for offer, pool in draw.detail:
            sample, question = samples[offer.row.sample.id], offer.row.question
            if offer.row.form is Form.IMAGE:
                lenders = [samples[lender.id] for lender in offer.lenders]
                pictures, fields = self._with_image_options(sample, lenders, studio)
            else:
                pictures, fields = self._with_text_options(sample, offer, studio)
            worded = self.worded(studio, {"question": question.text})
            context, text = _marked(question.context, worded, len(pictures))
            records[sample.id] = self.ask(
                studio,
                pictures,
                {"question": question.text},
                context,
                question=text,
                group_id=pool,
                accepted=question.accepted,
                ordered=sample.ordered,
                flags=(*offer.flags, *_disputes(question, fields["candidates"])),
                evidence={"sample": sample.id, "form": offer.row.form},
                **fields,
            )
        return linked(records, samples)

    def _unwanted(self, sample: Sample, question: Question, form: Form) -> str | None:
        if self.kinds and question.kind not in self.kinds:
            return "is of none of the `kinds`"
        if any(text.casefold() in question.text.casefold() for text in self.skip):
            return "has one of the texts to `skip`"
        if is_twin(sample) and form is not Form.GIVEN:
            return "is unanswerable only beside its own options"
        shown = len(sample.images) + (self.options - 1) * (form is Form.IMAGE)
        if shown > self.max_images:
            return f"has more than {self.max_images} images"
        return f"has fewer than {self.min_images} images" if shown < self.min_images else None

    def _with_text_options(
        self, sample: Sample, offer: Offer, studio: Studio
    ) -> tuple[list[Picture], dict[str, Any]]:
        row, distractors = offer.row, list(offer.distractors)
        # Coordinates in the source's text stay true only if the image keeps its size.
        texts = [row.question.context, row.question.text, row.answer, *distractors]
        reduce = not any(BOX.search(text) or _COORDINATES.search(text) for text in texts)
        pictures = [self._picture(sample, at, reduce, studio) for at in range(len(sample.images))]
        if row.form is Form.BOX:
            size = min((picture.size for picture in pictures), key=min)
            distractors = wrong_boxes(
                row.answer,
                row.question.accepted,
                distractors,
                size,
                self.options - 1,
                studio.random,
            )
            if not distractors:
                raise Skip("its box leaves no room for a wrong one")
        if row.form is Form.PHRASE and self.by_meaning:
            # Capitals may be acronyms, and a lent answer is as odd as a key in any case.
            distractors = [
                text if text.isupper() or row.answer.isupper() else in_style_of(row.answer, text)
                for text in distractors
            ]
        by_model = self.distractors == "llm" and row.form in OPEN_FORMS
        settled = row.form is Form.GIVEN and _are_their_letters(row.question.options)
        # Several catch-alls follow the others in the source's order, whichever of them is right.
        as_given = row.form is Form.GIVEN and sum(map(is_catch_all, row.question.options)) > 1
        candidates = row.question.options if settled or as_given else (row.answer, *distractors)
        return pictures, {
            "answer": row.answer,
            "candidates": candidates,
            "keeps_order": settled,
            "options_by": "source" if row.form is Form.GIVEN else "rule",
            "wanted": (self.options - 1) * by_model,
        }

    def _with_image_options(
        self, sample: Sample, lenders: Sequence[Sample], studio: Studio
    ) -> tuple[list[Picture], dict[str, Any]]:
        asked = [self._picture(sample, at, True, studio) for at in range(len(sample.images) - 1)]
        owners = studio.random.sample([sample, *lenders], len(lenders) + 1)
        views = [studio.view(owner, len(owner.images) - 1) for owner in owners]
        size = common_size([view.size for view in views], 1, self.max_side)
        offered = studio.release([view.fitted(size).filed_under(view.stem) for view in views])
        places = {f"Image {len(asked) + at + 1}": len(asked) + at for at in range(len(owners))}
        answer = list(places)[owners.index(sample)]
        return asked + offered, {
            "answer": answer,
            "candidates": tuple(places),
            "option_images": places,
        }

    def _picture(self, sample: Sample, index: int, reduce: bool, studio: Studio) -> Picture:
        key = "picture", sample.images[index].sha256, sample.images[index].name, reduce
        picture = studio.memo(key, partial(self._release, sample, index, reduce, studio))
        return picture.model_copy(update={"sample": sample.id})

    def _release(self, sample: Sample, index: int, reduce: bool, studio: Studio) -> Picture:
        view = studio.view(sample, index)
        size = within(view.size, 1, self.max_side) if reduce else view.size
        return studio.release([view.resized(size).filed_under(view.stem)])[0]


def _fault(question: Question, form: Form) -> str | None:
    options = question.options if form is Form.GIVEN else [question.answer or "image"]
    if any(IMAGE_MARK in option for option in options):
        return "an answer or option holds an image mark"
    if not all(option.strip() for option in options) or len(set(options)) < len(options):
        return "blank or repeated options"
    if form is Form.PHRASE and is_closed(question.text):
        return "asks yes or no, or one of two, and its answer is neither"
    if len(options) >= len(LETTERS):
        return "more options than letters"
    if form is Form.GIVEN and any(map(names_letters, options)):
        return "an option names other options by their letters, which are assigned anew"
    return order_fault(options) if form is Form.GIVEN else None


def _are_their_letters(options: Sequence[str]) -> bool:
    """Assigned anew, they would read "A. C", and a reply of "C" could mean either."""
    pairs = zip(LETTERS, options, strict=False)
    return all(option == letter or is_catch_all(option) for letter, option in pairs)


def _disputes(question: Question, options: Sequence[str]) -> list[str]:
    """Only options that no rule chose can be among the accepted answers."""
    others = set(map(plain_form, question.accepted)) - {plain_form(question.answer or "")}
    disputed = not others.isdisjoint(map(plain_form, options))
    return ["someone gave one of its wrong options as the answer"] * disputed


def _marked(context: str, text: str, images: int) -> tuple[str, str]:
    """The context and the question, with one mark for each image."""
    if (context + text).count(IMAGE_MARK) == images:
        return context, text
    context, text = (part.replace(IMAGE_MARK, "").strip() for part in (context, text))
    return context, with_images(text, images) if images > 1 else f"{IMAGE_MARK}\n{text}"
