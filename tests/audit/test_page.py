import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from PIL import Image

from m4forge.audit.benchmark import Benchmark, Place, Question, Shown
from m4forge.audit.page import render_page
from m4forge.audit.page.exhibits import MOST_FIGURES, exhibit_of
from m4forge.audit.page.glossary import PROBES
from m4forge.audit.page.overlays import overlay_of
from m4forge.audit.probe import probe_names
from m4forge.imaging.pixels import decode
from m4forge.schemas.audit import AuditReport, Finding, Tally, TaskAudit
from m4forge.schemas.drops import DropCount
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.report import SourceReport, TaskReport
from tests.browser import chromium_tab

pytestmark = pytest.mark.slow

BOXES = (Box(20, 30, 100, 120), Box(200, 150, 360, 270))
ABSENT = Shown("cats/absent.png", None)
HOSTILE = (
    "</title></style></svg><script>window.ran = 1</script>"
    "\"'><img src=stray.png onerror='window.ran = 1'> <image> {{ 7 * 7 }} &amp;"
)


@pytest.fixture
def photo(tmp_path):
    coarse = np.random.default_rng(0).integers(0, 256, (30, 40, 3), dtype=np.uint8)
    Image.fromarray(coarse).resize((400, 300)).save(tmp_path / "photo.png")
    return Shown("photo.png", tmp_path / "photo.png")


def question(id="q", images=(ABSENT,), **changes):
    places = tuple((Place(0, box),) for box in BOXES)
    return replace(Question(id, "Which changed?", ("left", "right"), 1, images, places), **changes)


def finding(**changes):
    plain = {"probe": "letter", "role": "gate", "accuracy": 0.52, "low": 0.45, "high": 0.59}
    return Finding(**plain | {"p_value": 1, "beats_chance": False, "cue": "B wins"} | changes)


def leak(**changes):
    strong = {"probe": "text", "accuracy": 0.83, "low": 0.78, "high": 0.88, "p_value": 1e-9}
    return finding(**strong | {"beats_chance": True, "cue": "the largest box wins"} | changes)


def audit(*findings, **changes):
    plain = {"task": "spot", "n": 200, "groups": 20, "chance": 0.5, "verdict": "clean"}
    return TaskAudit(**plain | {"best": next(iter(findings), None), "findings": findings} | changes)


def page_of(*audits, questions=(), **build):
    benchmark = Benchmark("bench", {audit.task: questions for audit in audits})
    return render_page(AuditReport(name="bench", tasks=audits), benchmark, **build)


def words(page, section):
    markup = re.search(rf'<section id="{section}".*?</section>', page, re.DOTALL).group()
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def ids_shown(page):
    return re.findall(r'<p class="id"><code>(.*?)</code>', page)


def visit(tab, page, folder):
    file = folder / "audit.html"
    file.write_text(page, encoding="utf-8")
    tab.page.goto(file.as_uri())
    return file.as_uri()


@pytest.mark.parametrize(
    ("task", "row"),
    [
        (audit(finding(), lead_bound=0.081), "spot 200 50.0% letter 52.0% 9 points clean"),
        (audit(finding(), verdict="too_few"), "52.0% \N{EN DASH} too few"),
        (audit(leak(), verdict="leaky"), "text 83.0% \N{EN DASH} leaky"),
        (
            audit(leak(waiver="known"), leak(role="measure"), verdict="leaky"),
            "83.0% \N{EN DASH} waived",
        ),
        (
            audit(leak(waiver="known"), leak(probe="longest"), verdict="leaky"),
            "83.0% \N{EN DASH} leaky",
        ),
        (audit(finding(waiver="unused")), "52.0% \N{EN DASH} clean"),
    ],
)
def test_the_summary_gives_each_verdict(task, row):
    assert f"{row} “Lead at most”" in words(page_of(task), "summary")


def test_a_section_tells_of_waivers_repairs_faults_and_balance():
    task = audit(
        leak(waiver="as published"),
        verdict="leaky",
        repaired=12,
        notes=("one_image was skipped",),
        faults=(DropCount(reason="two equal options", count=3, examples=("q7",)),),
        letters=(Tally(label="A", shown=200, right=90, expected=100),),
        answers=(Tally(label="No difference", shown=50, right=25, expected=12.5),),
    )
    page = page_of(task)
    for phrase in (
        "the largest box wins. Leak · text · 83.0% (78.0% to 88.0%) · p < 0.001",
        "Waived: as published",
        "replaced 12 guessable items",
        "one_image was skipped",
        "3 two equal options q7",
        "A 90 100 200",
        "No difference 25 12.5 50",
    ):
        assert phrase in words(page, "task-1")
    assert "has invalid items" in words(page, "summary")


def test_an_interval_that_seems_to_contradict_the_test_is_explained():
    narrow = leak(accuracy=0.55, low=0.48, high=0.62, p_value=0.012)
    told = words(page_of(audit(narrow, finding(accuracy=0.6, low=0.53))), "task-1")
    assert "text 55.0% 0.012 letter 60.0% 1" in told
    assert "p = 0.012 That interval reaches chance" in told
    assert "p = 1.000 That interval lies above chance" in told
    assert "That interval" not in page_of(audit(leak(), finding()))


def test_the_guide_explains_the_probes_that_ran():
    assert set(PROBES) == {*probe_names(), "path_names"}
    guide = words(page_of(audit(leak(), finding(probe="mine")), audit(leak())), "guide")
    assert guide.endswith(f"What the probes do text {PROBES['text']} mine Comes from a plug-in.")


def test_a_task_without_items_or_a_report_without_tasks_renders():
    empty = AuditReport(name="bench", tasks=(audit(n=0, groups=0, chance=0, verdict="too_few"),))
    assert "No item could be audited" in words(render_page(empty, Benchmark("b", {})), "task-1")
    assert "0 items in 0 tasks" in page_of()


@pytest.mark.parametrize(("verdict", "lucky"), [("clean", True), ("leaky", False)])
def test_only_a_clean_task_calls_its_guessable_items_lucky(verdict, lucky):
    page = page_of(audit(verdict=verdict, guessable=("q",)), questions=[question()])
    assert ("lucky guesses" in words(page, "task-1")) == lucky


def test_guessable_items_come_first_and_the_gallery_ignores_row_order(photo):
    questions = [question(f"q{number}", (photo,)) for number in range(30)]
    task = audit(guessable=("q9", "unknown", "q2"))
    page = page_of(task, questions=questions)
    assert ids_shown(page)[:2] == ["q9", "q2"]
    assert len(set(ids_shown(page))) == len(ids_shown(page)) == 6
    assert page == page_of(task, questions=questions[::-1])


@pytest.mark.parametrize(("tasks", "items_each", "megabytes"), [(6, 10, 2.5), (50, 2, 3.5)])
def test_more_tasks_show_fewer_items_each(photo, tasks, items_each, megabytes):
    questions = [question(str(number), (photo, photo)) for number in range(20)]
    audits = [audit(task=f"t{number}", guessable=tuple("012345")) for number in range(tasks)]
    page = page_of(*audits, questions=questions)
    assert len(ids_shown(page)) == tasks * items_each
    assert len(page) < megabytes * 1e6


def test_only_a_build_has_a_funnel():
    drop = DropCount(reason="corrupt image", count=2, examples=("a.jpg",))
    source = SourceReport(name="photos", kind="coco", samples=1150, dropped=(drop,))
    built = TaskReport(name="spot", task="spot", source="photos", requested=40, built=4, dropped=())
    funnel = words(page_of(audit(), sources=[source], tasks=[built]), "funnel")
    assert "1,150 samples read and kept 2 corrupt image a.jpg" in funnel
    assert "4 built of 40 asked for, 36 short" in funnel
    assert "funnel" not in page_of(audit())
    assert "m4forge browse" not in page_of(audit())


def test_missing_and_corrupt_images_leave_their_names_and_a_schematic(tmp_path):
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    images = (ABSENT, Shown("bad.png", tmp_path / "bad.png"), Shown(None, tmp_path / "gone.png"))
    page = page_of(audit(), questions=[question(images=images), question("bare", images=())])
    shown = words(page, "task-1")
    assert "A B ✓ Image 1 not at hand cats/absent.png bad.png Image 2 unreadable" in shown
    assert "Image 3 unreadable" in shown
    assert "Option A points at image 1, which the item does not have." in shown
    assert "<img" not in page


def test_boxes_that_cannot_be_drawn_are_remarked_on(photo):
    boxes = (Box(-50, 250, 100, 900), Box(500, 0, 600, 50), Box(90, 90, 10, 10))
    places = (*((Place(0, box),) for box in boxes), (Place(4, BOXES[0]),))
    exhibit = exhibit_of(question(images=(photo,), options=tuple("wxyz"), places=places), 160)
    assert exhibit.remarks == [
        "Option A has a box partly outside image 1.",
        "Option B has a box outside image 1.",
        "Option C has an empty box in image 1.",
        "Option D points at image 5, which the item does not have.",
    ]
    (mark,) = exhibit.figures[0].overlay.marks
    assert (mark.label, mark.outline) == ("A", Box(0, 125, 50, 150))


def test_of_very_many_whole_image_options_the_key_is_always_shown():
    places = tuple((Place(index),) for index in range(30))
    many = question(images=(ABSENT,) * 30, options=("<image>",) * 30, places=places, key=28)
    shown = words(page_of(audit(), questions=[many]), "task-1")
    assert "29 ✓ Image 29" in shown
    assert f"Not shown: {30 - MOST_FIGURES} more images." in shown


def test_a_shared_box_has_one_label_and_neighbours_do_not_cover_each_other():
    at = {BOXES[0]: [0, 1, 2, 3], Box(300, 200, 304, 204): [1], Box(302, 201, 306, 205): [2]}
    shared, wrong, right = sorted(overlay_of(Size(400, 300), at, 2).marks, key=lambda m: m.label)
    assert (shared.label, shared.is_key) == ("A\N{EN DASH}D", False)
    assert (right.label, right.is_key) == ("C ✓", True)
    assert not wrong.tag.overlaps(right.tag)


@pytest.mark.parametrize("size", [(400, 300), (100, 500), (900, 100)])
def test_in_chromium_a_box_lies_on_its_pixels(tmp_path, size):
    box = Box(size[0] // 2, size[1] // 5, size[0] * 9 // 10, size[1] * 3 // 5)
    image = Image.new("RGB", size, "blue")
    image.paste("red", box)
    image.save(tmp_path / "patch.png")
    item = question(images=(Shown(None, tmp_path / "patch.png"),), places=((), (Place(0, box),)))
    with chromium_tab() as tab:
        visit(tab, page_of(audit(), questions=[item]), tmp_path)
        pixels = decode(tab.page.locator(".frame").screenshot()).pixels.astype(int)
    red, green, _ = np.moveaxis(pixels, 2, 0)
    rows, columns = np.nonzero((red > 200) & (green < 60))
    outline = (green > 200) & (red < 130)
    # Just beyond the red patch on every side runs the key's green outline.
    row, column = int(rows.mean()), int(columns.mean())
    assert outline[row, columns.min() - 4 : columns.min()].any()
    assert outline[row, columns.max() : columns.max() + 5].any()
    assert outline[rows.min() - 4 : rows.min(), column].any()
    assert outline[rows.max() : rows.max() + 5, column].any()


def test_in_chromium_the_chart_is_to_scale_and_only_leaks_stand_out(tmp_path):
    others = finding(), finding(role="measure"), finding(role="baseline", probe="plug_in")
    with chromium_tab() as tab:
        visit(tab, page_of(audit(leak(), *others, verdict="leaky", chance=0.25)), tmp_path)
        row = tab.page.locator(".chart tr.beats")
        track = row.locator(".track > svg").bounding_box()

        def middle(selector):
            box = row.locator(selector).bounding_box()
            return (box["x"] + box["width"] / 2 - track["x"]) / track["width"]

        assert middle(".point") == pytest.approx(0.83, abs=0.01)
        assert middle(".stem") == pytest.approx((0.25 + 0.83) / 2, abs=0.01)
        assert middle(".chance") == pytest.approx(0.25, abs=0.01)
        shapes = tab.page.locator(".point").evaluate_all("all => all.map(one => one.outerHTML)")
        assert len(set(shapes)) == 3
        assert tab.page.locator(".cue:visible").all_text_contents() == ["the largest box wins."]


def test_in_chromium_hostile_text_stays_text_and_nothing_is_fetched(tmp_path, photo):
    text = f"{HOSTILE} {'long' * 20} \ud800\x00"
    drops = (DropCount(reason=text, count=1, examples=(text,)),)
    tallies = (Tally(label=text, shown=0, right=0, expected=0),)
    task = audit(
        leak(probe=text, cue=text, waiver=text),
        finding(probe=text, cue=text),
        task=text,
        verdict="leaky",
        letters=tallies,
        answers=tallies,
        faults=drops,
        guessable=(text,),
        notes=(text,),
    )
    images = (Shown(text, photo.file), Shown(text, None), Shown(text, tmp_path / "\ud800"), photo)
    item = question(text, images, text=text, context=text, options=(text, text))
    page = render_page(
        AuditReport(name=text, tasks=(task,), notes=(text,)),
        Benchmark(text, {text: [item]}),
        [SourceReport(name=text, kind=text, revision=text, samples=1, dropped=drops)],
        [TaskReport(name=text, task="t", source=text, requested=0, built=0, dropped=drops)],
    )
    with chromium_tab(viewport={"width": 360, "height": 800}) as tab:
        address = visit(tab, page, tmp_path)
        assert HOSTILE in tab.page.title()
        for selector in ("h1", "h2", ".cue", ".waiver", ".question", ".options li", ".examples"):
            assert HOSTILE in tab.page.locator(selector).first.text_content()
        assert tab.page.locator("script, image, [onerror]").count() == 0
        assert tab.page.evaluate("window.ran") is None

        widths = "[...document.images].map(image => image.naturalWidth)"
        assert tab.page.evaluate(widths) == [400, 400]
        for width in (360, 800, 1280):
            tab.page.set_viewport_size({"width": width, "height": 800})
            assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        tab.page.locator(".summary a").click()
        assert HOSTILE in tab.page.locator(":target h2").text_content()
        assert (tab.requests, tab.errors) == ([address], [])

        # Should markup ever slip through, the policy still keeps it from loading anything.
        outcome = tab.page.evaluate(
            """() => new Promise(done => Object.assign(new Image(), {
                onload: () => done("loaded"), onerror: () => done("refused"), src: "photo.png"
            }))"""
        )
        assert outcome == "refused"
