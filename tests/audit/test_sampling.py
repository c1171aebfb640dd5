"""The probes see a sample of a large task."""

from collections import Counter

import pytest

from m4forge.audit import sampling
from m4forge.audit.sampling import MOST_PROBED, probed_rows
from m4forge.rules.task import TASKS
from tests.building import build_one, labelled_folders, release, right_option
from tests.pipeline.planted import Planted


def test_a_small_task_is_seen_whole():
    assert probed_rows(map(str, range(MOST_PROBED))) == list(range(MOST_PROBED))


def test_groups_are_taken_whole():
    groups = [str(row % 2500) for row in range(20_000)]
    assert Counter(Counter(groups[row] for row in probed_rows(groups)).values()) == {8: 500}


@pytest.mark.parametrize("count", [1, 3, 10])
def test_huge_groups_share_the_sample(count):
    groups = [str(row % count) for row in range(50_000)]
    rows = probed_rows(groups)
    assert (len(rows), len({groups[row] for row in rows})) == (MOST_PROBED, count)


@pytest.fixture
def planted(tmp_path, monkeypatch):
    TASKS.all()
    monkeypatch.setitem(TASKS._plugins, "planted", Planted)
    monkeypatch.setattr(sampling, "MOST_PROBED", 160)
    labelled_folders(tmp_path, {"photos": 80})
    source = {"kind": "folders", "root": "photos"}
    return lambda **settings: build_one(tmp_path, source, "planted", 320, **settings)


@pytest.mark.slow
def test_invalid_items_outside_the_sample_are_replaced_too(planted):
    built = planted(invalid=0.1)
    [audit] = built.report.audit.tasks
    assert audit.n == 160
    assert audit.notes[-1] == "The probes saw 160 of its 320 items, by whole groups."
    assert [len(set(map(str.lower, item.options))) for item in built.items().values()] == [4] * 320
    built.queue.decide(list(built.items()), "r", "accept")
    assert release(built).manifest.audit.tasks[0].n == 160


@pytest.mark.slow
def test_a_leak_in_the_sample_is_repaired_in_all_items(planted):
    built = planted(leak=0.35)
    rows = built.rows("planted")
    longest = sum(right_option(row) == max(row["options"], key=len) for row in rows)
    assert (built.report.audit.tasks[0].n, len(rows)) == (320, 320)
    assert longest < 0.32 * 320
