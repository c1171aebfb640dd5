"""The items that the card shows: one of each task."""

import io

from m4forge.exports.release import Release
from m4forge.exports.sheets import draw_sheet
from m4forge.schemas.record import Item
from m4forge.store.images import ImageStore


def examples(release: Release) -> dict[str, Item]:
    """By their pictures' paths, which no task's folder can have. The first row's choice says
    nothing of its key, and is from `train` where there is one."""
    return {f"_card/{task}.jpg": rows[0].item for task, rows in release.tasks.items()}


def card_pictures(release: Release, store: ImageStore) -> dict[str, bytes]:
    pictures = {}
    for path, item in examples(release).items():
        buffer = io.BytesIO()
        files = [store.path(picture.file).read_bytes() for picture in item.images]
        draw_sheet(item, files).save(buffer, "JPEG", quality=85)
        pictures[path] = buffer.getvalue()
    return pictures
