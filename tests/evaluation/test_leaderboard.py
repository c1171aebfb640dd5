import shutil

import pytest

from m4forge import InputError
from m4forge.evaluation.leaderboard.board import Board
from m4forge.evaluation.leaderboard.consensus import against_the_key, solved_by_all
from m4forge.evaluation.leaderboard.task_map import task_map
from m4forge.evaluation.leaderboard.writing import markdown, write_board
from m4forge.evaluation.protocol import Protocol
from m4forge.evaluation.run import Benchmark
from m4forge.evaluation.scores import marked
from tests.evaluation.support import item_in, oracle, run_of


def board(*runs):
    return Board(marked(runs))


def right(count):
    return "A" * count + "B" * (10 - count)


def test_an_absent_task_counts_nothing():
    whole = run_of("whole", {"x": right(6), "y": right(6)})
    ranked = board(run_of("picky", {"x": right(10)}), whole)
    assert [(one.title, one.mean) for one in ranked.standings] == [("whole", 0.6), ("picky", 0.5)]
    assert "| picky | 50.0 | 34.6 to 50.0 | 1 | 10 |" in markdown(ranked)
    with pytest.raises(InputError, match="different items"):
        board(whole, whole.model_copy(update={"benchmark": Benchmark(name="b", content="new")}))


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
    assert "<script>" not in page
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
