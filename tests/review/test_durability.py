"""Many processes, killed processes, rebuilds and older workspaces lose no verdict."""

import os
import subprocess
import sys
import time
from collections import Counter

import duckdb
import pytest

from m4forge.review.queue import ReviewQueue
from m4forge.review.session import ReviewSession
from m4forge.store.database import transaction
from m4forge.store.migrations import MIGRATIONS
from tests.building import build, labelled_folders, photo, save
from tests.quiz import build_quiz, colour_and_animal_rows

pytestmark = pytest.mark.slow

VERDICTS_EACH = int(os.environ.get("M4FORGE_TEST_VERDICTS", "10"))

REVIEWER = """
import sys
from m4forge.review.queue import ReviewQueue
from m4forge.store.workspace import Workspace

queue, name = ReviewQueue(Workspace.at(sys.argv[1])), sys.argv[2]
ids = [entry.id for entry in queue.entries()]
for number in range(int(sys.argv[3])):
    queue.decide([ids[number % len(ids)]], name, "accept", str(number))
    print(number, flush=True)
"""


def reviewer(workspace, name, count):
    arguments = [sys.executable, "-c", REVIEWER, workspace.root, name, str(count)]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)


def logged(workspace):
    with transaction(workspace) as database:
        return Counter(database.execute("SELECT reviewer, reason FROM verdicts").fetchall())


def test_eight_processes_and_an_open_session_beside_builds_lose_nothing(tmp_path):
    rows = colour_and_animal_rows(16)
    workspace = build_quiz(tmp_path, rows).workspace
    ReviewSession(workspace, "idle").start()
    processes = [reviewer(workspace, f"r{number}", VERDICTS_EACH) for number in range(8)]
    for process in processes:
        process.stdout.readline()
    builds = 0
    while not builds or any(process.poll() is None for process in processes):
        builds += build_quiz(tmp_path, rows).report.tasks[0].built == 16
    assert [process.communicate() and process.returncode for process in processes] == [0] * 8
    assert logged(workspace) == {
        (f"r{r}", str(n)): 1 for r in range(8) for n in range(VERDICTS_EACH)
    }


def test_every_acknowledged_verdict_outlives_kill_9(queued):
    workspace, acknowledged = queued().workspace, set()
    for turn in range(max(4, VERDICTS_EACH // 10)):
        process = reviewer(workspace, f"r{turn}", 10**6)
        first = process.stdout.readline()
        time.sleep(0.037 * turn)
        process.kill()
        numbers = (first + process.stdout.read()).split()
        process.communicate()
        assert numbers
        acknowledged |= {(f"r{turn}", number) for number in numbers}
    assert acknowledged <= logged(workspace).keys()


def test_another_task_and_image_leave_nine_in_ten_verdicts_in_place(tmp_path):
    """For a task that draws on single images. benchmarks/id_stability.py has the others."""
    labelled_folders(tmp_path / "in", {f"{c}/{s}": 10 for c in "abcde" for s in ("raw", "cut")})
    sources = {"s": {"kind": "folders", "root": "in", "pattern": "{category}/{state}/*"}}
    first = {"task": "subtle_viewpoint", "source": "s", "count": 40, "max_side": 448}
    before = build(tmp_path, sources, [first])
    before.queue.decide(list(before.items()), "one", "accept")

    save(photo(999), tmp_path / "in/c/raw/new.png")
    added = {"task": "state_comparison", "source": "s", "count": 4}
    after = build(tmp_path, sources, [added, first])
    assert sum(entry.status == "accepted" for entry in after.queue.entries()) >= 0.9 * 40


def test_a_workspace_of_the_first_format_opens_whole(twinned, workspace):
    item = next(iter(twinned.items().values()))
    workspace.create()
    with duckdb.connect(workspace.database) as database:
        database.execute(MIGRATIONS[0])
        database.execute("CREATE TABLE schema_version AS SELECT 1 AS version")
        content = item.model_dump_json(exclude_defaults=True)
        database.execute("INSERT INTO items VALUES (?, ?, 0, ?)", [item.id, item.task, content])
        database.execute(
            "INSERT INTO verdicts VALUES (DEFAULT, ?, 'one', 'reject', 'dark', now())", [item.id]
        )
    queue = ReviewQueue(workspace)
    assert queue.items() == [(item, "rejected")]
    assert queue.dossier(item.id).verdicts[0][:3] == ("one", "reject", "dark")
    assert queue.undo("one") == ReviewSession(workspace, "two").start().id == item.id
