"""New items that a person writes, on another item's images or on files of their own."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from m4forge.errors import InputError
from m4forge.review.drafts import Draft, finished
from m4forge.schemas.record import IMAGE_MARK, Item, Picture
from m4forge.schemas.settings import Name
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace

AUTHORED = "authored"
"""The task of new items, unless their author names another."""

_MAX_SIDE = 1024


def authoring_lock(workspace: Workspace) -> FileLock:
    """Keeps `gc` from the images of a new item, which are stored before anything refers to them."""
    return FileLock(workspace.root / "authoring.lock")


def written_on(base: Item, draft: Draft, task: str, store: ImageStore) -> Item:
    """It keeps the images' group, split, source and licence, and nothing else."""
    from m4forge.rules.wording import with_images

    try:
        TypeAdapter(Name).validate_python(task)
    except ValidationError as error:
        raise InputError(
            f"'{task}' becomes a folder, so use letters, digits, '_' and '-'."
        ) from error
    if draft.question.strip() and IMAGE_MARK not in draft.context + draft.question:
        question = with_images(draft.question.strip(), len(base.images))
        draft = draft.model_copy(update={"question": question})
    kept = {
        name: getattr(base, name) for name in ("group_id", "split", "source", "license", "credits")
    }
    return finished(draft, _blank(base.images, task, **kept), store, options_by="person")


def blank_on_files(files: Sequence[Path], license: str, store: ImageStore) -> Item:
    """The images are reduced and encoded as a task's are, so that the files say nothing."""
    from m4forge.imaging.encoding import encode_alike
    from m4forge.imaging.pixels import UnreadableImage, decode, size_of
    from m4forge.imaging.views import resize, within

    origins, images = [], []
    for file in files:
        try:
            data = file.read_bytes()
            pixels = decode(data).pixels
        except (OSError, UnreadableImage) as error:
            raise InputError(f"Cannot read the image {file}: {error}") from error
        origins.append(hashlib.sha256(data).hexdigest())
        images.append(resize(pixels, within(size_of(pixels), 1, _MAX_SIDE)))
    pictures = [
        Picture(
            file=store.put(data, "jpg"),
            size=size_of(image),
            sample=file.name,
            origin=origin,
            folders=(file.stem,),
        )
        for file, origin, image, data in zip(
            files, origins, images, encode_alike(images, "jpeg"), strict=True
        )
    ]
    return _blank(pictures, AUTHORED, group_id=min(origins)[:12], source=AUTHORED, license=license)


def _blank(images: Sequence[Picture], task: str, **provenance: object) -> Item:
    text = {"question": "?", "answer": "A", "options": ("A", "B")}
    return Item.model_validate({"task": task, "images": images, **text, **provenance})
