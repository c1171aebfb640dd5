"""Times a verdict until the next card is in hand, with 100,000 items queued.

    uv run python -m benchmarks.review_latency WORKSPACE [--items 100000] [--judged 0.5]

The queue is made in a temporary folder, from variations of a built workspace's items.
"""

import argparse
import asyncio
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from tempfile import TemporaryDirectory

import pyarrow as pa
from textual import events

from m4forge.review.queue import ReviewQueue
from m4forge.review.session import ReviewSession
from m4forge.review.terminal.launch import reviewer_app
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace
from tests.browser import chromium_tab
from tests.review.browsing import serving, settle

STOPWATCH = """() => {
    const about = () => document.querySelector(".about").innerText, before = about();
    window.taken = new Promise(done => addEventListener("keydown", event => {
        const check = () => requestAnimationFrame(
            about() === before ? check : () => done(performance.now() - event.timeStamp));
        check();
    }, {once: true, capture: true}));
}"""


def fill(workspace, built, count):
    """Directly: checking 100,000 items against the schema would take minutes."""
    models = [item for item, _ in ReviewQueue(built).items()]
    items = [
        model.changed(context=f"{model.context} ({number})")
        for number, model in enumerate(islice(cycle(models), count))
    ]
    items.sort(key=lambda item: (item.task, item.id))
    columns = {
        "id": [item.id for item in items],
        "task": [item.task for item in items],
        "position": range(count),
        "content": [item.model_dump_json() for item in items],
    }
    with transaction(workspace, create=True) as database:
        database.register("incoming", pa.table(columns))
        database.execute("INSERT INTO items BY NAME SELECT * FROM incoming")


def judge_share(workspace, share):
    with transaction(workspace) as database:
        database.execute(
            """INSERT INTO verdicts (item_id, reviewer, decision, decided_at)
            SELECT id, 'earlier', 'accept', now() FROM items
            QUALIFY percent_rank() OVER (ORDER BY id) < ?""",
            [share],
        )
        database.execute(
            """INSERT INTO answers
            SELECT item_id, reviewer, 'Yes', true, now(), false, now() FROM verdicts"""
        )


def measure(workspace, label, turns=60):
    session, times = (
        ReviewSession(workspace, label),
        {"answer to key": [], "verdict to next item": []},
    )
    session.start()
    for _ in range(turns):
        steps = (session.answer, "A"), (session.decide, "accept")
        for taken, (step, argument) in zip(times.values(), steps, strict=True):
            start = time.perf_counter()
            step(session.card.id, argument)
            taken.append(1000 * (time.perf_counter() - start))
    session.close()
    for name, taken in times.items():
        report(f"{label}, {name}", taken)


async def measure_terminal(workspace, label, turns=40):
    """From Enter until the next item has been drawn, in a window of 160 x 48."""
    taken, session = [], ReviewSession(workspace, label, answer_first=False)
    with reviewer_app(session) as app:
        async with app.run_test(size=(160, 48)):
            for _ in range(turns):
                await asyncio.sleep(1)  # The reviewer looks, and the next item is preloaded.
                drawn, start = app._item_drawn, time.perf_counter()
                app.post_message(events.Key("enter", None))
                while app._item_drawn == drawn:
                    await asyncio.sleep(0.002)
                taken.append(1000 * (time.perf_counter() - start))
    report(f"{label}, keypress to next item in the terminal", taken)


def measure_browser(workspace, label, turns=40):
    """From Enter until the frame after the next item's text is in the page, in Chromium."""
    taken = []
    with serving(workspace, answer_first=False) as server, chromium_tab() as tab:
        tab.page.goto(server.links["first"])
        for _ in range(turns):
            time.sleep(1)
            settle(tab.page)
            tab.page.evaluate(STOPWATCH)
            tab.page.keyboard.press("Enter")
            taken.append(tab.page.evaluate("window.taken"))
    report(f"{label}, keypress to next item in the browser", taken)


def report(name, taken):
    median, p95 = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
    print(f"{name}: median {median:.0f} ms, 95% {p95:.0f}, worst {max(taken):.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--judged", type=float, default=0.5)
    arguments = parser.parse_args()
    built = Workspace.at(arguments.workspace)
    with TemporaryDirectory() as folder:
        workspace = Workspace.at(folder)
        workspace.images.root.symlink_to(built.images.root)
        # Elsewhere, so that this process holds no more than a reviewer's does.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(fill, workspace, built, arguments.items).result()
        measure(workspace, "new queue")
        judge_share(workspace, arguments.judged)
        measure(workspace, f"{arguments.judged:.0%} judged")
        asyncio.run(measure_terminal(workspace, f"{arguments.judged:.0%} judged"))
        measure_browser(workspace, f"{arguments.judged:.0%} judged")


if __name__ == "__main__":
    main()
