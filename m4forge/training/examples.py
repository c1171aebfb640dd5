"""A release's training items, as the `sft` export writes them."""

import random
from collections.abc import Sequence
from pathlib import Path

from m4forge.exports.chats import COMPLETION_COLUMNS, write_chats
from m4forge.exports.dialects import Dialect
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.format import Selection
from m4forge.exports.release import Release
from m4forge.rules.pools import grouped
from m4forge.schemas.row import Row
from m4forge.store.files import replacing_folder


def write_examples(release: Release, rows: Sequence[Row], dialect: Dialect, folder: Path) -> None:
    images = EmbeddedImages(release).of
    selection = Selection(release.manifest, rows, "neutral", dialect, images, release.samples)
    with replacing_folder(folder) as partial:
        write_chats(selection, rows, COMPLETION_COLUMNS, partial)


def with_shuffled_keys(rows: Sequence[Row], seed: int) -> list[Row]:
    """Each letter is the key as often as before, so all but the looking can still be learnt."""
    keys, draw = dict[tuple[str, str], str](), random.Random(seed)
    for alike in grouped((row.item for row in rows), lambda i: (i.task, len(i.options))).values():
        places = [item.options.index(item.answer) for item in alike]
        draw.shuffle(places)
        keys |= {(i.task, i.id): i.options[at] for i, at in zip(alike, places, strict=True)}
    items = (
        row.item.model_copy(update={"answer": keys[row.item.task, row.item.id]}) for row in rows
    )
    return [row.model_copy(update={"item": item}) for row, item in zip(rows, items, strict=True)]
