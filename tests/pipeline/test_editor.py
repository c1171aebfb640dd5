"""A generative editor, through the real SDK and a double of the image-edit API."""

import base64
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from m4forge import InputError, M4ForgeError
from m4forge.pipeline.summary import require_success
from tests.building import build, photo, save, write_recipe
from tests.llm_double import LlmDouble, error
from tests.rules.test_differences import check_made_differences

pytestmark = pytest.mark.slow

SOURCES = {"s": {"kind": "scenes", "layout": "group", "count": 6, "size": [448, 336]}}
PRICES = {"painter": {"input": 10, "output": 40}}


def tasks(count=8):
    return [{"task": "detailed_difference", "source": "s", "count": count}]


def painter(change=lambda pixels: 255 - pixels, shift=0):
    """As the real ones do, it redraws all of the picture a little."""

    def script(seen):
        image, mask = (np.array(Image.open(io.BytesIO(seen.body[k]))) for k in ("image", "mask"))
        assert image.shape[:2] == mask.shape[:2] == (1024, 1024)
        drawn = np.where(mask[..., 3:] == 0, change(image), cv2.add(image, (9, 9, 9, 0)))
        drawn[:30, :30] = (255, 0, 255)
        Image.fromarray(np.roll(drawn, shift, (0, 1))).save(file := io.BytesIO(), "JPEG")
        usage = {"input_tokens": 1000, "output_tokens": 2000}
        return {"data": [{"b64_json": base64.b64encode(file.getvalue()).decode()}], "usage": usage}

    return script


def editor(server, **settings):
    return {"model": "painter", "base_url": server.url, "prices": PRICES, **settings}


def test_only_the_masked_region_comes_back_and_no_edit_is_paid_for_twice(tmp_path):
    with LlmDouble(painter()) as server:
        built = build(tmp_path, SOURCES, tasks(), editor=editor(server))
        rows, sent = built.rows("detailed_difference"), len(server.requests)
        check_made_differences(rows)
        assert {row["edited_by"] for row in rows} == {"painter"}
        assert built.report.tasks[0].flagged == len(rows) == 8
        assert built.report.editor.dollars == pytest.approx(0.09 * sent)
        # Either image alone has edits in boxes that are not the answer.
        coins = {
            tuple(c["applied"]) for i in built.items().values() for c in i.evidence["candidates"]
        }
        assert len(coins) == 4

        more = build(tmp_path, SOURCES, tasks(12), editor=editor(server))
        assert (more.report.editor.cached, len(server.requests) - sent) == (sent, 3)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (painter(change=lambda pixels: pixels), "changed too little, or too much"),
        (painter(shift=200), "changed too little, or too much"),
        (lambda seen: {"data": [{"b64_json": "bm8gaW1hZ2U="}]}, "sent no image"),
        (lambda seen: error(400, "Not allowed.", "moderation_blocked"), "rejected the request"),
    ],
)
def test_a_useless_edit_is_counted_and_not_used(tmp_path, script, reason):
    with LlmDouble(script) as server:
        built = build(tmp_path, SOURCES, tasks(4), editor=editor(server))
    [count] = [drop.count for why, drop in built.dropped().items() if reason in why]
    assert count >= 2
    assert built.report.tasks[0].flagged == 0


def test_the_llm_s_budget_stops_the_editor(tmp_path):
    with LlmDouble(painter()) as server:
        llm = {"model": "gpt-4o", "base_url": server.url, "budget_usd": 0.6}
        settings = {"editor": editor(server), "llm": llm, "audit": {"model_items": 0}}
        report = build(tmp_path, SOURCES, tasks(24), **settings).report
    assert 0 < 0.09 * len(server.requests) <= 0.6
    with pytest.raises(M4ForgeError, match="before the editor was done"):
        require_success(report)


def test_an_editor_that_the_budget_cannot_count_is_refused(tmp_path):
    with pytest.raises(InputError, match="covers 'painter' too, so give its price"):
        build(
            tmp_path, SOURCES, tasks(), editor="painter", llm={"model": "gpt-4o", "budget_usd": 1}
        )


def test_a_dry_run_counts_the_edits(tmp_path, run):
    recipe = write_recipe(tmp_path, SOURCES, tasks(40), editor="painter")
    assert run("build", recipe, "--dry-run", "--json")["editor"]["calls"] == 30


def test_each_entry_uses_the_edits_that_it_asked_for(tmp_path):
    entries = [tasks(4)[0] | {"name": kind, "edits": [kind]} for kind in ("recolour", "remove")]
    with LlmDouble(painter()) as server:
        built = build(tmp_path, SOURCES, entries, editor=editor(server))
    for kind in ("recolour", "remove"):
        items = built.items(kind).values()
        assert {c["edit"] for item in items for c in item.evidence["candidates"]} == {kind}
        assert [item.metadata["edited_by"] for item in items] == ["painter"] * 4


def test_a_lone_usable_edit_leaves_the_task_to_the_rules(tmp_path):
    scripts = iter([painter()])
    with LlmDouble(lambda seen: next(scripts, painter(lambda pixels: pixels))(seen)) as server:
        built = build(tmp_path, SOURCES, tasks(4), editor=editor(server))
    assert built.dropped()["too few of the editor's edits can be used"].count == 1
    assert (built.report.tasks[0].built, built.report.tasks[0].flagged) == (4, 0)


@pytest.mark.parametrize(("max_side", "calls"), [(448, 0), (1024, 3)])
def test_nothing_is_paid_for_objects_that_are_shown_too_small(tmp_path, max_side, calls):
    image, cups = cv2.resize(photo(1), (1000, 700)), []
    for x in (150, 450, 750):
        image[300:340, x : x + 40] = (200, 30, 30)
        outline = [[x, 300, x + 40, 300, x + 40, 340, x, 340]]
        cups.append({"id": x, "image_id": 1, "category_id": 1, "segmentation": outline})
    save(image, tmp_path / "cups.png")
    images = [{"id": 1, "file_name": "cups.png", "width": 1000, "height": 700}]
    document = {"images": images, "annotations": cups, "categories": [{"id": 1, "name": "cup"}]}
    (tmp_path / "cups.json").write_text(json.dumps(document))
    sources = {"s": {"kind": "coco", "annotations": "cups.json", "license": "CC0-1.0"}}
    with LlmDouble(painter()) as server:
        built = build(
            tmp_path, sources, [tasks(4)[0] | {"max_side": max_side}], editor=editor(server)
        )
    assert (len(server.requests), built.report.tasks[0].flagged > 0) == (calls, calls > 0)
