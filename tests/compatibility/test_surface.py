from pathlib import Path

import pytest

import m4forge
from m4forge.exports.columns import COLUMNS
from tests.compatibility.surface import breaks, documented, pinned, surface


def test_nothing_public_has_been_taken_away():
    then = pinned()
    assert {"m4forge.build", "m4forge review accept", "recipe.llm", "kind coco"} <= then.keys()
    assert list(breaks(then, surface())) == []


def test_only_what_the_user_docs_show_is_pinned():
    assert documented(pinned()) == pinned()
    assert documented({"m4forge.Sample": {"names": ["identity", "cuboids"]}}) == {
        "m4forge.Sample": {"names": ["identity"]}
    }


def build_with_more(recipe=None, *, workspace=0, workers=0, until=0, progress=0, more=0, **rest):
    pass


def build_with_less(recipe=None, *, workspace=0):
    pass


def build_that_needs_more(first, recipe=None, *, workspace=0, workers=0, until=0, progress=0):
    pass


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (build_with_more, []),
        (build_with_less, ["lost progress", "lost until", "lost workers"]),
        (build_that_needs_more, ["now needs first", "takes its arguments in another order"]),
    ],
)
def test_additions_pass_and_other_changes_fail(changed, expected, monkeypatch):
    def build(recipe=None, *, workspace=0, workers=0, until=0, progress=0):
        pass

    monkeypatch.setattr(m4forge, "build", build)
    then = surface()
    monkeypatch.setattr(m4forge, "build", changed)
    monkeypatch.setitem(COLUMNS, "added", COLUMNS["id"])
    assert list(breaks(then, surface())) == [f"m4forge.build {fault}" for fault in expected]


def test_every_exported_name_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join((docs / name).read_text() for name in ("how-to/automate.md", "how-to/extend.md"))
    assert [name for name in m4forge.__all__ if f"`{name}" not in page] == []
