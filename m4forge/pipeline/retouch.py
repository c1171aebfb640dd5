"""Has the recipe's `editor` edit objects in a source's photos. Only the driver calls it."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from m4forge.imaging.masks import resize_mask
from m4forge.imaging.pixels import Pixels, UnreadableImage, decode, load_pixels
from m4forge.imaging.views import View, resize
from m4forge.llm.client import Client, Failure, Reply, Request, Sketch
from m4forge.pipeline.quotas import Context
from m4forge.pipeline.sample_table import SampleTable
from m4forge.rules.editing.retouches import Order, orders_for, pasted_back, reach_of
from m4forge.rules.editing.things import Inventory
from m4forge.rules.editing.toggling import CANDIDATES, FEWEST_CANDIDATES
from m4forge.rules.rng import KeyedRng
from m4forge.rules.tasks.m4bench.detailed_difference import DetailedDifference
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.licenses import forbids_edits
from m4forge.schemas.sample import Retouch, Sample
from m4forge.store.images import ImageStore

_STAGE = "ask for edits"
_SENT = Size(1024, 1024)
_MOST_TOKENS, _USUAL_TOKENS, _PROMPT_CHARACTERS = 8000, 1800, 150
_ITEMS_A_PHOTO, _PHOTOS_AT_ONCE = 4, 8


class _Job(NamedTuple):
    inventory: Inventory
    order: Order
    request: Request


def sketches(task: DetailedDifference) -> list[Sketch]:
    return [Sketch(_PROMPT_CHARACTERS, (_SENT,), _USUAL_TOKENS)] * (CANDIDATES * _photos_for(task))


def retouch(task: DetailedDifference, table: SampleTable, client: Client, context: Context) -> None:
    """Takes photos in hash order, so that a higher count pays only for further ones."""
    rng, store = KeyedRng(context.recipe.seed, task.source), context.workspace.images
    if any(sample.change for sample in table):
        return  # The task takes the real pairs, and no single photo.
    fit = (s.id for s in table if s.objects[1:] and not forbids_edits(s.license))
    photos = _jobs_by_photo(rng.shuffled(fit, key=lambda id: id), task, table, rng, store)
    wanted, done = _photos_for(task), 0
    while some := list(islice(photos, min(_PHOTOS_AT_ONCE, wanted - done))):
        requests = [job.request for jobs in some for job in jobs]
        replies = iter(context.runner.call(_STAGE, task.config, partial(client.ask_all, requests)))
        for jobs in some:
            sample, kept = jobs[0].inventory.view.sample, []
            for (inventory, (thing, kind, _, window), _), reply in zip(jobs, replies, strict=False):
                name = f"{sample.id}: {thing.noun}"
                if isinstance(reply, Failure) or (pixels := _picture_in(reply)) is None:
                    reason = (
                        reply.reason if isinstance(reply, Failure) else "the editor sent no image"
                    )
                    table.drops.append(Drop(reason, name))
                elif pasted_back(inventory, thing, kind, window, pixels, "") is None:
                    table.drops.append(Drop("the editor changed too little, or too much", name))
                else:
                    file = _stored(resize(pixels, Size(window.width, window.height)), store).name
                    own = {"object": thing.label.id, "kind": kind, "window": window, "file": file}
                    kept.append(Retouch(**own, entry=task.config, model=client.settings.model))
            if len(kept) >= FEWEST_CANDIDATES:
                table.amend(sample.id, retouches=(*sample.retouches, *kept))
            elif kept:
                table.drops.append(Drop("too few of the editor's edits can be used", sample.id))
        context.runner.progress(_STAGE, task.config, done := done + len(some), wanted)
        if client.usage.budget_reached:
            return


def _photos_for(task: DetailedDifference) -> int:
    return math.ceil(task.count / _ITEMS_A_PHOTO)


def _jobs_by_photo(
    ids: Sequence[str],
    task: DetailedDifference,
    table: SampleTable,
    rng: KeyedRng,
    store: ImageStore,
) -> Iterator[list[_Job]]:
    for id in ids:
        table.check([id])()
        if id in table:
            inventory = _inventory(table[id], task)
            orders = list(orders_for(inventory, task.edits, task.many_coloured, rng.generator(id)))
            if len(orders) >= FEWEST_CANDIDATES:
                yield [_Job(inventory, one, _request(inventory, one, store)) for one in orders]


def _inventory(sample: Sample, task: DetailedDifference) -> Inventory:
    view = View(load_pixels(sample.images[0].location), sample, sample.images[0])
    return Inventory(view.resized(task.shown_size(view.size)), view.size)


def _request(inventory: Inventory, order: Order, store: ImageStore) -> Request:
    window = order.window.slices
    reach = resize_mask(reach_of(order.thing, inventory)[window], _SENT)
    mask = np.zeros((*reach.shape, 4), np.uint8)
    mask[..., 3] = 255 * ~reach
    return Request(
        "",
        (order.prompt, _stored(resize(order.thing.photo[window], _SENT), store)),
        max_tokens=_MOST_TOKENS,
        mask=_stored(mask, store),
        is_useful=lambda reply: _picture_in(reply) is not None,
    )


def _stored(pixels: Pixels, store: ImageStore) -> Path:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return store.path(store.put(file.getvalue(), "png"))


def _picture_in(reply: Reply) -> Pixels | None:
    try:
        return decode(base64.b64decode(reply.text)).pixels
    except (ValueError, UnreadableImage):
        return None
