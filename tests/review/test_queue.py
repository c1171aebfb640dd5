from concurrent.futures import ThreadPoolExecutor

import pytest

from m4forge import InputError
from m4forge.review.queue import ReviewQueue
from tests.reviewing import enqueue


@pytest.fixture
def items(demo):
    return list(demo.items("state_comparison").values())[:40]


@pytest.fixture
def queue(workspace, items):
    workspace.create()
    queue = ReviewQueue(workspace)
    enqueue(queue, items)
    return queue


def test_status_follows_each_reviewers_latest_verdict(queue, items):
    id = items[0].id
    steps = [
        ("one", "accept", "accepted"),
        ("two", "reject", "disputed"),
        ("one", "reject", "rejected"),
    ]
    assert queue.dossier(id).status == "pending"
    for reviewer, decision, status in steps:
        queue.decide([id], reviewer, decision, "'); DROP TABLE items; --")
        assert queue.dossier(id[:12]).status == queue.entries()[0].status == status
    assert [verdict[:2] for verdict in queue.dossier(id).verdicts] == [s[:2] for s in steps]
    assert queue.dossier(id).item == items[0]


@pytest.mark.parametrize("wrong", ["nothing", "", "%"])
def test_one_wrong_id_records_nothing(queue, items, wrong):
    with pytest.raises(InputError, match="No item"):
        queue.decide([items[0].id, wrong], "one", "accept")
    assert queue.judged() == {}


def test_an_ambiguous_prefix_is_refused(queue, items):
    starts = [item.id[0] for item in items]
    with pytest.raises(InputError, match="Several"):
        queue.dossier(max(starts, key=starts.count))


def test_a_verdict_outlives_its_item_leaving_the_queue(queue, items):
    queue.decide([items[0].id], "one", "accept")
    enqueue(queue, items[1:])
    assert items[0].id not in {entry.id for entry in queue.entries()}
    enqueue(queue, items)
    assert [entry.status for entry in queue.entries()] == ["accepted"] + ["pending"] * 39


def test_simultaneous_verdicts_are_all_kept(queue, items):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda item: queue.decide([item.id], "one", "accept"), items[:16]))
    assert len(queue.judged()) == 16


def test_items_that_are_queued_in_parts_keep_their_order(queue, items, monkeypatch):
    monkeypatch.setattr("m4forge.review.requeue._ITEMS_AT_ONCE", 7)
    enqueue(queue, items[::-1])
    assert [item for item, _ in queue.items()] == items[::-1]
