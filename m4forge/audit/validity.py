"""Finds items that are faulty whatever their images show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from m4forge.audit.benchmark import Place, Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.image_features import Seen
from m4forge.imaging.duplicates import CopyIndex
from m4forge.rules.equivalence import plain_form
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import IMAGE_MARK

_MOST_OVERLAP = 0.5


class File(NamedTuple):
    sha256: str
    size: Size


_Files = Sequence[File | Seen | None]
"""A question's images; None for one that is absent or unreadable."""


def faults_of(dataset: AuditDataset) -> Iterator[Drop]:
    files = (features.images for features in dataset.image_features)
    return faults_in(zip(dataset.questions, files, strict=True))


def faults_in(questions: Iterable[tuple[Question, _Files]]) -> Iterator[Drop]:
    """Each names one question by its id."""
    earlier = set()
    for question, files in questions:
        for reason in dict.fromkeys([*_option_faults(question), *_image_faults(question, files)]):
            yield Drop(reason, question.id)
        images = tuple(_identities(question, files))
        content = int(digest(images, question.context, question.text, sorted(question.options)), 16)
        if images and all(images) and content in earlier:
            yield Drop("the same as another item", question.id)
        earlier.add(content)


def faults_across_splits(tasks: Mapping[str, AuditDataset]) -> dict[str, list[Drop]]:
    """By task. A model that trains on one split of any task has seen that split's images."""
    uses = [
        (task, question, identity, seen.thumbnail if seen else None)
        for task, dataset in tasks.items()
        for question, (files, *_) in zip(dataset.questions, dataset.image_features, strict=True)
        for identity, seen in zip(_identities(question, files), files, strict=True)
        if question.split and identity
    ]
    if len({question.split for _, question, _, _ in uses}) < 2:
        return {}
    originals = CopyIndex().add(list({name: small for _, _, name, small in uses if small}.items()))
    first_split: dict[str, str | None] = {}
    faults: dict[str, dict[Drop, None]] = {}
    for task, question, name, _ in uses:
        if first_split.setdefault(originals.get(name, name), question.split) != question.split:
            fault = Drop("an image that another split has too, or a copy of it", question.id)
            faults.setdefault(task, {})[fault] = None
    return {task: list(found) for task, found in faults.items()}


def _identities(question: Question, files: _Files) -> Iterator[str | None]:
    for shown, seen in zip(question.images, files, strict=True):
        yield seen.sha256 if seen else shown.name


def _option_faults(question: Question) -> Iterator[str]:
    if not all(option.strip() for option in question.options):
        yield "a blank option"
    forms = [plain_form(option) for option in question.options]
    for one, other in combinations(range(len(forms)), 2):
        ours, theirs = question.places[one], question.places[other]
        if forms[one] and forms[one] == forms[other] and ours == theirs:
            if question.key in (one, other):
                yield "a second option that means the same as the right one"
            else:
                yield "repeated or equivalent options"
        elif ours and len(ours) == len(theirs) and all(map(_coincide, ours, theirs)):
            yield "options whose boxes mostly overlap"


def _coincide(one: Place, other: Place) -> bool:
    if not (one.box and other.box and one.image == other.image):
        return False
    return one.box.iou(other.box) > _MOST_OVERLAP


def _image_faults(question: Question, files: _Files) -> Iterator[str]:
    if not question.images:
        return
    texts = [question.context, question.text, *question.options]
    if sum(text.count(IMAGE_MARK) for text in texts) not in (0, len(question.images)):
        yield "more or fewer image marks than images"
    for shown, seen in zip(question.images, files, strict=True):
        if shown.file and not seen:
            yield "an image that cannot be read"
    for image, box in (place for places in question.places for place in places):
        if image >= len(question.images):
            yield "an option that refers to an image that is not there"
        elif box and not box.area:
            yield "an empty box"
        elif box and (seen := files[image]) and not Box.whole(seen.size).grown(1).contains(box):
            yield "a box that reaches outside its image"
