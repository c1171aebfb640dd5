"""What the readers' tests share."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
from PIL import Image

from m4forge import Drop, Reading
from m4forge.pipeline.ingest import read_source
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import SampleTable, open_tables
from m4forge.schemas.recipe import Recipe
from m4forge.sources.base import SOURCES
from m4forge.sources.image_checks import check_images
from m4forge.store.workspace import Workspace


def source(kind, folder, **settings):
    return SOURCES.get(kind).model_validate({"kind": kind, **settings}, context={"folder": folder})


def read(kind, folder, **settings):
    """The samples and the drops of a source whose recipe lies in `folder`."""
    reading = Reading("test", Workspace(folder / "workspace"))
    results = list(source(kind, folder, **settings).read(reading))
    drops = [result for result in results if isinstance(result, Drop)]
    return [result for result in results if not isinstance(result, Drop)], drops


def reasons(drops):
    return sorted(drop.reason for drop in drops)


def write_lines(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def photo(seed=0, size=(40, 30)):
    noise = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    return Image.fromarray(noise)


def mask(*boxes, size=(40, 30), value=255):
    image = Image.new("L", size)
    for box in boxes:
        image.paste(value, box)
    return image


def cut_out(box, size=(40, 30)):
    """A mask as MagicBrush has them: the picture, transparent where it was edited."""
    image = photo(size=size)
    image.putalpha(mask(box, size=size).point(lambda value: 255 - value))
    return image


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def save(path, image=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image or photo()).save(path, **options)
    return path


@contextmanager
def serving(handler):
    """Yields the URL of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Pulled(NamedTuple):
    samples: list
    drops: list
    revision: str | None


def pulled(kind, folder, **settings):
    """As a build reads it: every shard, through the cache."""
    workspace = Workspace(folder / "workspace")
    reader = source(kind, folder, **settings)
    shards = read_source("test", reader, 0, workspace, Runner())()
    table = SampleTable("test", reader, shards, Recipe.model_construct(), workspace, Runner())
    return Pulled(list(table), table.drops, shards.revision)


def checked_table(kind, folder, **settings):
    """With its images checked and its copies dropped."""
    sources, workspace = {"s": source(kind, folder, **settings)}, Workspace(folder / "workspace")
    return open_tables(sources, Recipe.model_construct(), workspace, Runner())["s"]


def take_in(sample, workspace):
    return check_images(workspace, [sample])[0]


def scenery(seed=0, size=(96, 64), cell=16):
    """Smooth colours, which survive compression."""
    return np.array(photo(seed, (size[0] // cell, size[1] // cell)).resize(size, Image.BICUBIC))


def numbered(boxes, size=(40, 30)):
    """A palette mask as DAVIS and VOC have them. `boxes` maps each number to where it is."""
    image = Image.new("P", size)
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[128, 128, 0] * 252, 224, 224, 192])
    for value, box in boxes.items():
        image.paste(value, box)
    return image


def on_its_side():
    """EXIF for an image that is displayed a quarter turn clockwise."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif
