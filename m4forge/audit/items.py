"""Our own items, as the audit sees them."""

from collections.abc import Sequence
from itertools import starmap, zip_longest

from m4forge.audit.benchmark import Place, Question, Shown
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.image_features import measure
from m4forge.audit.places import places_in
from m4forge.audit.validity import File, faults_of
from m4forge.rules.pools import grouped
from m4forge.schemas.record import LETTERS, Item
from m4forge.store.images import ImageStore


def as_question(item: Item, store: ImageStore, names: Sequence[str] = ()) -> Question:
    context, text, *options = map(item.render, (item.context, item.question, *item.options))
    files = [store.path(picture.file) for picture in item.images]
    return Question(
        id=item.id,
        text=text,
        context=context,
        options=tuple(options),
        key=item.options.index(item.answer),
        images=tuple(starmap(Shown, zip_longest(names, files))),
        places=_labelled_places(item) or places_in(context + text, options, len(files)),
        hole=next((Place(r.image, r.box) for r in item.regions if r.role == "hole"), None),
        pointer=next((Place(r.image, r.box) for r in item.regions if r.role == "asked"), None),
        group=item.group_id,
        twin=item.counterpart_id,
    )


def _labelled_places(item: Item) -> tuple[tuple[Place, ...], ...]:
    """Where options such as "3" point, which their text does not tell."""
    if not any(region.option for region in item.regions):
        return ()
    owned = grouped(item.option_regions(), lambda pair: pair[0])
    return tuple(
        tuple(Place(r.image, r.box if r.role == "option" else None) for _, r in owned.get(key, ()))
        for key in LETTERS[: len(item.options)]
    )


def files_shown(item: Item) -> list[File]:
    """What is known of them without opening them."""
    return [File(picture.file.partition(".")[0], picture.size) for picture in item.images]


def faults_of_item(item: Item, store: ImageStore) -> list[str]:
    questions = [as_question(item, store)]
    return [fault.reason for fault in faults_of(AuditDataset(questions, measure(questions)))]
