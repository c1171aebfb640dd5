"""An option that speaks of the others is last in every order, or its question is counted out."""

import json

import pandas as pd
import pytest

from m4forge import M4ForgeError
from m4forge.exports.exporting import export
from tests.evaluation.support import options_in
from tests.exports.releases import draft_of, with_items
from tests.llm_double import LlmDouble
from tests.quiz import build_quiz, picture

THINGS = ["rope", "nails", "tape"]
LAST = [
    *("All the above", "None of the above options are correct", "All of the above are true"),
    *("Both of the above statements are right", "None of the other answers.", "All are correct"),
    *("None of these", "All of the options listed above", "Neither of the preceding", "All above"),
]
PLACED = [
    *("Both A and B", "both (a) and (c)", "Option B", "Options 1 and 2", "Only A"),
    *("The first two options", "All of the following", "None of the below"),
]


def rows_of(option_lists):
    return [
        {"question": f"What is in crate {n}?", "options": options, "answer": options[n % 4]}
        for n, options in enumerate(option_lists)
    ]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = rows_of([*THINGS, last] for last in LAST)
    return draft_of(build_quiz(tmp_path_factory.mktemp("crates"), rows))


def test_a_build_puts_it_last(release):
    assert sorted(row.item.options[-1] for row in release.rows) == sorted(LAST)


def test_two_of_them_keep_their_order_whichever_is_right(tmp_path):
    options = ["rope", "nails", "All of the above", "None of the above"]
    items = build_quiz(tmp_path, rows_of([options] * 4)).items().values()
    assert [list(item.options[2:]) for item in items] == [options[2:]] * 4


def test_a_question_that_no_other_order_keeps_true_is_dropped(tmp_path):
    lost = [[*THINGS, one] for one in PLACED] + [["rope", "nails", "Both of the above", "tape"]]
    kept = [["All above the table", "A cat and a dog", "The first image", "a or an"]] * 4
    built = build_quiz(tmp_path, rows_of(lost + kept))
    items = built.items().values()
    assert [sorted(item.options) for item in items] == list(map(sorted, kept))
    assert {item.options[-1] for item in items} != {"All above the table"}
    dropped = [drop for drop in built.report.tasks[0].dropped if "an option" in drop.reason]
    assert sum(drop.count for drop in dropped) == len(lost)


def test_the_circular_table_rotates_only_the_others(release, tmp_path):
    export(release, "vlmevalkit", tmp_path)
    table = pd.read_csv(next(tmp_path.glob("*_circular.tsv")), sep="\t", dtype=str)
    for item in (row.item for row in release.rows):
        own = table[table["id"] == item.id]
        assert (sorted(own["A"]), set(own["D"])) == (sorted(THINGS), {item.options[-1]})
        assert {line[line["answer"]] for _, line in own.iterrows()} == {item.answer}


def test_a_circular_evaluation_rotates_only_the_others(run, tmp_path):
    rows = rows_of([*THINGS, last] for last in ("All of the above are true", "Both A and B"))
    rows = [row | {"answer": "A", "images": [picture(tmp_path, 0)]} for row in rows]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    with LlmDouble(lambda seen: "ABCD"[options_in(seen).index("rope")]) as server:
        model = "--model", "m", "--base-url", server.url
        result = run("eval", "t.json", *model, "--circular", "--json")
    orders = sorted(map(options_in, server.requests))
    assert [(order[0], order[3]) for order in orders] == [
        (thing, "All of the above are true") for thing in sorted(THINGS)
    ]
    assert (result["scores"][0]["accuracy"], result["left_out"][0]["count"]) == (1, 1)


@pytest.mark.parametrize(
    ("format", "option"), [("subtlebench", "All of the above"), ("vlmevalkit", "Both A and B")]
)
def test_an_export_that_would_move_it_leaves_the_item_out(release, tmp_path, format, option):
    pair = {"images": release.rows[0].item.images * 2, "question": "Which?", "answer": "rope"}
    changed = with_items(release, pair | {"options": (*THINGS, option)})
    with pytest.raises(M4ForgeError, match=r"all 1 items .*(order|letters)"):
        export(changed, format, tmp_path)
