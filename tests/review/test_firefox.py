import time

import pytest

from m4forge.review.leases import Filters
from m4forge.review.packets.importing import import_returned
from m4forge.review.packets.packing import write_packet
from tests.firefox import firefox
from tests.review.browsing import drawn_queue, serving, verdicts

PAINTED = """document.querySelectorAll("canvas")[1].getContext("2d")
    .getImageData(270, 80, 1, 1).data[0]"""
SAVE = (
    """[...document.querySelectorAll("button")].find(b => b.innerText === "Save answers").click()"""
)


@pytest.mark.slow
def test_the_reviewer_and_a_packet_work_in_firefox(workspace, tmp_path):
    drawn_queue(workspace, 4)
    packet = write_packet(workspace, "remote", tmp_path / "p.html", Filters(), 2, 7)
    with firefox(tmp_path) as browser, serving(workspace) as server:
        for url, keys in (server.links["first"], "v2\nr2 cars\n"), (packet.file.as_uri(), "2r2\n"):
            browser.open(url)
            browser.press("")
            assert browser.value(PAINTED) == 255
            browser.press(keys)
        browser.value(SAVE)
        answers, deadline = tmp_path / f"answers-{packet.packet[:8]}.json", time.monotonic() + 20
        while not (answers.exists() and answers.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.1)
    import_returned(workspace, answers)
    accepted = "accept", None
    assert verdicts(workspace) == [
        accepted,
        ("reject", "2 cars"),
        accepted,
        ("reject", "ambiguous"),
    ]
