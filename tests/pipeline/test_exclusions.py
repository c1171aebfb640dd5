import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from m4forge import InputError, M4ForgeError
from m4forge.cli import app
from m4forge.exports.release import Release
from m4forge.pipeline.exclusions import read_exclusions
from m4forge.pipeline.survivors import UNBALANCES
from m4forge.schemas.manifest import LISTED
from tests.building import release
from tests.pipeline.test_release import UNREVIEWED, card
from tests.quiz import build_quiz, colour_and_animal_rows


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rows = colour_and_animal_rows(8)
    rows += [{"question": "Is it day?", "answer": answer} for answer in ("yes", "no") * 10]
    return build_quiz(tmp_path_factory.mktemp("quiz"), rows, UNREVIEWED, unanswerable=0.1)


def test_listed_items_go_with_their_twins_and_the_rest_is_balanced(built, tmp_path):
    items = built.items().values()
    original = next(item for item in items if item.answerable and item.counterpart_id)
    yes = [item.id for item in items if item.answer == "Yes" and not item.counterpart_id][:5]
    (file := tmp_path / "easy.txt").write_text("\n".join([original.id, *yes, "0123abc"]))
    arguments = ["1.0.0", "--without", str(file), "--workspace", str(built.workspace.root)]
    arguments += ["--waive", "quiz=A small test."]
    result = CliRunner().invoke(app, ["release", *arguments, "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["unknown_ids"] == ["0123abc"]
    assert "'0123abc'" in result.stderr

    frozen = Release.at(built.workspace.release("1.0.0"))
    assert {row.item.id for row in frozen.rows}.isdisjoint(
        {*yes, original.id, original.counterpart_id}
    )
    assert {drop.reason: drop.count for drop in frozen.manifest.tasks[0].dropped}[LISTED] == 7
    assert "7 items were left out because the authors listed them" in card(frozen)
    closed = (row.item for row in frozen.rows if set(row.item.options) == {"Yes", "No"})
    answers = Counter(item.answer for item in closed)
    assert UNBALANCES in {drop.reason for drop in frozen.manifest.tasks[0].dropped}
    assert answers["No"] - answers.total() / 2 <= 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_the_file_may_come_from_an_editor_or_a_spreadsheet(built, tmp_path, encoding):
    one, other, *_ = built.items()
    text = f'# Easy\r\n\r\n {one}  # all right\r\n"{other.upper()}";\r\n{one}'
    (file := tmp_path / "easy.txt").write_bytes(text.encode(encoding))
    assert read_exclusions(file, built.workspace) == ([one, other], [])


def test_a_file_that_is_not_utf8_is_refused(built, tmp_path):
    (file := tmp_path / "easy.txt").write_text(next(iter(built.items())), "utf-16")
    with pytest.raises(InputError, match=r"easy\.txt is not UTF-8 text\. Save it as UTF-8\."):
        read_exclusions(file, built.workspace)


@pytest.mark.parametrize(
    ("text", "fault"),
    [("# none\n", "lists no items"), ("a\nb", "No line of"), (None, "Cannot open")],
)
def test_a_file_with_no_known_id_is_refused(built, tmp_path, text, fault):
    if text:
        (tmp_path / "easy.txt").write_text(text)
    with pytest.raises(InputError, match=fault):
        read_exclusions(tmp_path / "easy.txt", built.workspace)


def test_it_takes_neither_everything_nor_errata(built):
    with pytest.raises(M4ForgeError, match="leaves no item"):
        release(built, "2.0.0", without=list(built.items()))
    with pytest.raises(InputError, match="Remove --without"):
        release(built, "2.0.0", errata_to="1.0.0", without=list(built.items()))
