import pytest

from tests.reviewing import queue_of


@pytest.fixture
def queued(twinned, tmp_path):
    """Makes a workspace of its own whose queue holds some of the demo's items."""

    def queued(task="state_comparison", count=12, **settings):
        items = list(twinned.items(task).values())[:count]
        return queue_of(items, tmp_path, twinned.workspace, **settings)

    return queued
