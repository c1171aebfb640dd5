"""A rebuild says how many reviewed items it has not made again, and why."""

import pytest

from m4forge.pipeline.summary import urgent_remarks
from tests.building import build

pytestmark = pytest.mark.slow

SOURCES = {"s": {"kind": "scenes", "layout": "group", "count": 4, "size": [320, 240]}}
ENTRY = {"task": "detailed_difference", "source": "s", "count": 6}


@pytest.mark.parametrize(
    ("entry", "settings", "reason"),
    [
        ({"marks": "text"}, {}, "the recipe has another `marks`"),
        ({}, {"seed": 5}, "the recipe has another `seed`"),
        ({"name": "other"}, {}, "the recipe no longer has this entry"),
        ({"count": 12}, {}, None),
    ],
)
def test_accepted_items_that_leave_are_announced_once(tmp_path, entry, settings, reason):
    built = build(tmp_path, SOURCES, [ENTRY])
    first, second, rejected, *_ = built.items()
    built.queue.decide([first, second], "one", "accept")
    built.queue.decide([rejected], "one", "reject", "ambiguous")

    report = build(tmp_path, SOURCES, [ENTRY | entry], **settings).report
    said = f"detailed_difference: 2 reviewed items have left the draft, as {reason}."
    remarks = [one for one in urgent_remarks(report) if "reviewed" in one]
    assert [one[: len(said)] for one in remarks] == [said] * bool(reason)
    assert not build(tmp_path, SOURCES, [ENTRY | entry], **settings).report.departures
