"""Items drawn on the spot, a server for them, and a person at the keyboard."""

import io
import threading
from contextlib import contextmanager

from PIL import Image, ImageDraw

from m4forge import Item
from m4forge.review.queue import ReviewQueue
from m4forge.review.web.server import ReviewServer
from m4forge.schemas.recipe import ReviewSettings
from m4forge.schemas.record import Picture, Region
from m4forge.store.database import transaction
from tests.reviewing import enqueue

SIZE = (400, 300)
BOXES = ((40, 40, 120, 120), (240, 40, 320, 120), (140, 180, 220, 260))
SECRETS = ("secret-name", "secret-flag", "secret-evidence", "key_word", "secret-twin")
TELLING = {
    "flags": ("secret-flag",),
    "evidence": {"why": "secret-evidence"},
    "answerable": False,
    "strategy": "key_word",
    "counterpart_id": "secret-twin",
}
MARKUP = "</script><img src=x onerror=alert(1)><!-- $script 好"


def drawn_item(workspace, number, images=2, **changes):
    """All images but the first have a red square in the box of option B, which is the key."""
    pictures = []
    for index in range(images):
        image, data = Image.new("RGB", SIZE, (40, 90, 10 * number)), io.BytesIO()
        if index:
            ImageDraw.Draw(image).rectangle((260, 60, 290 + index, 100), "red")
        image.save(data, "PNG")
        file = workspace.images.put(data.getvalue(), "png")
        pictures.append(Picture(file=file, size=SIZE, sample="secret-name", origin=file[::-1]))
    options = [f"<box:r{at}_0> in image 1 and <box:r{at}_1> in image 2" for at in range(3)]
    fields = {
        "task": "spots",
        "question": "<image>" * images + f" Where do they differ? ({number})",
        "options": options,
        "answer": options[1],
        "images": pictures,
        "regions": [
            Region(name=f"r{at}_{image}", image=image, box=box)
            for at, box in enumerate(BOXES)
            for image in range(2)
        ],
        "group_id": "g",
        "source": "drawn",
        "license": "CC0-1.0",
    }
    return Item(**fields | changes)


def queue_with(workspace, items, **settings):
    workspace.create()
    queue = ReviewQueue(workspace)
    enqueue(queue, items, ReviewSettings(**settings))
    return queue


def drawn_queue(workspace, count=3, **changes):
    return queue_with(workspace, [drawn_item(workspace, n, **changes) for n in range(count)])


def rows(workspace, query):
    with transaction(workspace) as database:
        return database.execute(query).fetchall()


def verdicts(workspace):
    return rows(workspace, "SELECT decision, reason FROM verdicts ORDER BY number")


def serving(workspace, reviewers=("first",), **options):
    return running(ReviewServer(workspace, reviewers, **options))


@contextmanager
def running(server):
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def press(page, *keys):
    for key in keys:
        settle(page)
        page.keyboard.press(key)
    settle(page)


def shown_id(page):
    return page.locator(".about").inner_text().split()[-1]
