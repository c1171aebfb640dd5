"""Turns a case into the requests that a protocol makes of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from m4forge.evaluation.asking.cases import Case, Pictured, Unaskable
from m4forge.evaluation.asking.showing import shown
from m4forge.evaluation.protocol import Protocol
from m4forge.evaluation.run import Answer, sorted_options, wording_of
from m4forge.exports.prompting import INSTRUCTION, prompt_fault, prompt_for, with_marks
from m4forge.llm.client import Request
from m4forge.rules.options import order_fault, rotations
from m4forge.rules.wording import reply_request, with_images
from m4forge.schemas.base import digest
from m4forge.schemas.record import IMAGE_MARK, NONE_OF_THESE, Item
from m4forge.store.images import ImageStore

_MPF_FORMAT = "<mpf>{}</mpf>"
_REASON_FIRST = (
    'Think it through first. Then write a line "### Answer", and below it only the letter of the '
    "right option."
)
_INSTRUCTIONS = {
    "standard": _REASON_FIRST,
    "grid": _REASON_FIRST,
    "camera_augmented": (
        "The camera itself may have moved between the images. If it did, the whole scene shifts "
        f"the opposite way. {INSTRUCTION}"
    ),
    "mmrb": (
        "Reason step by step, a sentence a step: what is asked, what each image shows, and what "
        "follows. End with Answer[X], where X is the letter of the right option."
    ),
}
_OPEN = (
    "No options are given: write the right one yourself, in a few words, or with coordinates if a "
    "place is asked for."
)
_CAPTION = "What is different in image 2 from image 1?"
_ONE_SENTENCE = "Say it in one sentence."
_WITHHELD, _GUESS = "[withheld]", "Some images are withheld. Give your best guess anyway."
_ABOUT_NONE = re.compile(rf'[^.\n]*"{NONE_OF_THESE}"[^.\n]*\.')


class Turn(NamedTuple):
    request: Request
    unanswered: Answer


def turns_of(case: Case, protocol: Protocol, store: ImageStore) -> Iterator[Turn]:
    """Raises Unaskable."""
    if protocol.ask != "choice" and not case.answerable:
        raise Unaskable("is unanswerable only beside its options")
    if protocol.ask == "caption" and not (case.caption and len(case.names) == 2):
        raise Unaskable("is no pair with a caption")
    original, files = case.open(protocol.images != "none")
    if fault := prompt_fault(item := _reworded(with_marks(original), protocol)):
        raise Unaskable(fault)
    if protocol.ask != "choice" and any(IMAGE_MARK in option for option in item.options):
        raise Unaskable("has images for options")
    places = sorted_options(original)
    ranks = [places.index(original.render(option)) for option in original.options]
    if protocol.circular and (fault := order_fault(item.options)):
        raise Unaskable(f"cannot be rotated: {fault}")
    orders = rotations(item.options) if protocol.circular else [list(range(len(item.options)))]
    for turn, order in enumerate(orders):
        posed = shown(_reordered(Pictured(item, files), order), protocol, store)
        prompt = prompt_for(
            posed.item, protocol.dialect, _instruction(protocol), protocol.ask == "choice"
        )
        content = tuple(
            part if isinstance(part, str) else _image(part, posed, case, protocol)
            for part in (*[f"{_GUESS}\n"] * (not protocol.sees_everything), *prompt.parts)
        )
        answer = Answer(
            task=case.task,
            id=case.id,
            root=original.edited_from,
            turn=turn,
            prompt="".join(part if isinstance(part, str) else IMAGE_MARK for part in content),
            images=case.names,
            options=prompt.options,
            key=posed.item.letter,
            reply_format=prompt.reply_format,
            wording=wording_of(original),
            ranks=tuple(ranks[at] for at in order),
            group=case.group,
            answerable=case.answerable,
            twin=case.twin,
            labels=case.labels | ({"split": case.split} if case.split else {}),
            caption=case.caption if protocol.ask == "caption" else None,
            paths=tuple(
                tuple(step.text for step in path.steps)
                for path in case.reasoning
                if protocol.prompt == "mmrb"
            ),
        )
        request = Request("", content, max_tokens=protocol.reply_tokens, attempt=protocol.repeat)
        yield Turn(request, answer)


def _instruction(protocol: Protocol) -> str:
    by_kind = {"free_form": _OPEN, "caption": _ONE_SENTENCE}
    return by_kind.get(protocol.ask) or _INSTRUCTIONS.get(protocol.prompt, INSTRUCTION)


def _reworded(item: Item, protocol: Protocol) -> Item:
    own = item.metadata.get("reply_format", "")
    wanted = {"plain": own, "mpf": _MPF_FORMAT}.get(protocol.prompt, "") * (
        protocol.ask == "choice"
    )
    context, question = item.context, item.question.removesuffix(f" {reply_request(own)}")
    if protocol.object_boxes:
        objects = [r for r in item.regions if r.role == "object" and r.mark not in question]
        places = " and ".join(f"at {one.mark} in image {one.image + 1}" for one in objects)
        question += f" The object in question is {places}." * bool(objects)
    if wanted:
        question += f" {reply_request(wanted)}"
    if protocol.ask == "free_form":
        context = _ABOUT_NONE.sub("", context).strip()
    elif protocol.ask == "caption":
        context, question = "", with_images(_CAPTION)
    changes = {"context": context, "question": question, "metadata": {"reply_format": wanted}}
    return item.model_copy(update=changes)


def _reordered(given: Pictured, order: Sequence[int]) -> Pictured:
    """Images that stand in options go round with them."""
    item, files = given
    lead = (item.context + item.question).count(IMAGE_MARK)
    cuts = [*accumulate((one.count(IMAGE_MARK) for one in item.options), initial=lead)]
    options = tuple(item.options[at] for at in order)
    files = [*files[:lead], *(file for at in order for file in files[cuts[at] : cuts[at + 1]])]
    return Pictured(item.model_copy(update={"options": options}), files)


def _image(index: int, posed: Pictured, case: Case, protocol: Protocol) -> str | Path:
    the_one = int(digest("image", case.id), 16) % len(posed.item.images)
    is_shown = protocol.sees_everything or (protocol.images == "one" and index == the_one)
    return posed.files[index] if is_shown else _WITHHELD
