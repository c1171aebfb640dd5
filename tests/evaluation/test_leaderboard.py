import shutil
from itertools import combinations
from math import dist

import pytest

from m4forge import InputError
from m4forge.evaluation.leaderboard.board import Board
from m4forge.evaluation.leaderboard.consensus import against_the_key, solved_by_all
from m4forge.evaluation.leaderboard.task_map import task_map
from m4forge.evaluation.leaderboard.writing import markdown, write_board
from m4forge.evaluation.protocol import Protocol
from m4forge.evaluation.run import Benchmark
from m4forge.evaluation.scores import marked
from tests.browser import chromium_tab
from tests.evaluation.support import item_in, oracle, run_of


def board(*runs):
    return Board(marked(runs))


def right(count):
    return "A" * count + "B" * (10 - count)


def test_an_absent_task_counts_nothing():
    whole = run_of("whole", {"x": right(6), "y": right(6)})
    ranked = board(run_of("picky", {"x": right(10)}), whole)
    assert [(one.title, one.mean) for one in ranked.standings] == [("whole", 0.6), ("picky", 0.5)]
    assert "| picky | partial | 50.0 | 34.6 to 50.0 | 1 of 2 | 10 |" in markdown(ranked)
    with pytest.raises(InputError, match="different items"):
        board(whole, whole.model_copy(update={"benchmark": Benchmark(name="b", content="new")}))


def test_a_partial_run_has_no_rank_and_no_say_in_what_is_solved(run, tmp_path):
    replies = {"lucky": "A", "one": right(6) * 4, "two": right(6) * 4, "almost": "B" * 39}
    for model, letters in replies.items():
        (tmp_path / f"{model}.json").write_text(run_of(model, {"t": letters}).model_dump_json())
    files = [f"{model}.json" for model in replies]
    models = run("leaderboard", *files, "--json")["models"]
    assert [(m["model"], m["rank"], m["partial"], m["items"]) for m in models] == [
        ("one", 1, False, 40),
        ("two", 1, False, 40),
        ("almost", 3, False, 39),
        ("lucky", None, True, 1),
    ]
    printed = " ".join(run("leaderboard", *files[:3]).split())
    assert "lucky partial 100.0 1 of 1 1 A partial run has no rank" in printed
    assert "Right in every model: 24 items" in printed


def test_a_run_that_adds_the_training_split_makes_no_other_partial():
    wider = run_of("wider", {"t": right(5) * 2})
    train = [one.model_copy(update={"labels": {"split": "train"}}) for one in wider.answers[10:]]
    ranked = board(wider.with_answers([*wider.answers[:10], *train]), run_of("m", {"t": right(6)}))
    assert list(map(ranked.rank, ranked.standings)) == [1, 2]


def test_labels_of_tasks_in_one_place_do_not_cover_each_other():
    runs = [
        run_of(f"m{at}", {f"t{t}": right(at * (t % 3 + 1)) for t in range(60)}) for at in range(3)
    ]
    labels = [spot.label for spot in task_map(board(*runs)).spots]
    assert len(labels) == 60
    assert min(dist(*pair) for pair in combinations(labels, 2)) > 22 / 175


@pytest.mark.slow
def test_in_chromium_it_sorts_and_fits_a_phone(tmp_path):
    long, task = "org/" + "Long" * 20, "a_very_long_" * 6
    scores = {long: (9, 2), "b": (5, 7), "a": (1, 3)}
    runs = [run_of(m, {task: right(one), "y": right(two)}) for m, (one, two) in scores.items()]
    _, file, _ = write_board(board(*runs, run_of("lucky", {task: "A", "y": "A"})), tmp_path)
    with chromium_tab(viewport={"width": 390, "height": 800}) as tab:
        page = tab.page
        page.goto(file.as_uri())

        def after(heading, selector):
            page.get_by_role("button", name=heading).first.click()
            return [text.strip() for text in page.locator(selector).all_text_contents()]

        models = ".ranking [scope=row]"
        assert after("Model", models) == ["a", "b", long, "lucky"]
        assert after("Mean", models) == ["b", long, "a", "lucky"]
        assert after("Mean", models) == ["a", long, "b", "lucky"]
        assert after(task, ".scores thead button") == ["Task", long, "b", "a", "lucky", "Chance"]
        assert page.locator(".scores td").first.inner_text().split() == [
            "90.0",
            "53.0\N{EN DASH}99.8",
        ]
        page.locator(".scores thead button").nth(2).click()
        assert page.locator(".scores [scope=row]").all_text_contents() == ["y", task]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.locator(".scores [scope=row]").last.bounding_box()["width"] < 390 / 2
        assert (tab.requests, tab.errors) == ([file.as_uri()], [])


def test_tasks_that_rank_the_models_alike_share_a_cluster():
    tasks = {"up": (2, 5, 9), "down": (9, 4, 1), "also up": (1, 3, 6), "flat": (5, 5, 5)}
    runs = [run_of(f"m{at}", {t: right(own[at]) for t, own in tasks.items()}) for at in range(3)]
    up, down, also = task_map(board(*runs)).spots
    assert (up.cluster, down.cluster, also.cluster) == (1, 2, 1)
    assert abs(up.x - also.x) < 0.2 < abs(up.x - down.x)
    assert task_map(board(*runs[:2])) is None


def test_only_strong_models_that_saw_the_images_raise_a_doubt():
    strong = [run_of(name, {"t": ends + "A" * 20}) for name, ends in (("a", "BBC"), ("b", "BCA"))]
    guesser = run_of("guesser", {"t": "DDD" + "ABCD" * 5})
    blind = run_of("blind", {"t": "C" * 3 + "A" * 20}, protocol=Protocol(images="none"))
    assert against_the_key(board(*strong, guesser, blind)) == {("t", "t0"): "a, b all chose 'x'"}
    assert against_the_key(board(strong[0], guesser)) == {}
    assert len(solved_by_all(board(*strong, guesser, blind))) == 5
    assert solved_by_all(board(strong[0])) == []


def test_names_stay_text(tmp_path):
    name = "<script>alert(1)</script> | *x*\n"
    runs = [
        run_of(f"{name}{at}", {f"{name}{t}": right(at * t % 7) for t in range(13)})
        for at in (1, 2, 3)
    ]
    card, page, solved = (path.read_text() for path in write_board(board(*runs), tmp_path))
    assert "<script>alert" not in page
    assert "Cluster 1" in page
    assert r"| \<script\>alert(1)\</script\> \| \*x\* 12 |" in card
    assert solved.splitlines()[0].count("script>alert") == 3


@pytest.mark.slow
def test_agreement_reopens_review_and_solved_items_can_be_left_out(run, evaluate, twinned, release):
    shutil.copytree(twinned.workspace.root, "workspace")
    rows = release.tasks["detailed_difference"]
    odd = next(row.item for row in rows if row.item.answerable and row.item.counterpart_id)

    def script(seen):
        if item_in(seen, release) == odd:
            return "A" if odd.letter == "B" else "B"
        return oracle(release)(seen)

    for model in ("one", "two"):
        evaluate(script, "--task", odd.task, model=model, target="draft")
    run("review", "accept", odd.id, "--reviewer", "r")

    found = run("leaderboard", "draft", "--review", "--json")

    assert found["review"]["reopened"] == [odd.id]
    statuses = {entry["id"]: entry["status"] for entry in run("review", "list", "--json")}
    assert statuses[odd.id] == "pending"
    assert set(found["solved"]) == {row.item.id for row in rows} - {odd.id, odd.counterpart_id}
