"""The published layouts: by which columns each is known, and what its other columns mean."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from m4forge.sources.benchmarks.placeholders import with_boxes
from m4forge.sources.benchmarks.reading import Part
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import Row, Table, plain_name, read_table


class Layout(NamedTuple):
    name: str
    signature: str
    """Columns that it always has."""
    carried: Mapping[str, str]
    """From a column of a release to the one of the layout that fills it."""
    answer_kinds: tuple[str, ...] = ("letter",)
    full_text: str | None = None
    """A column with the question and its instructions, where `question` alone lacks them."""
    question_type: str | None = None
    """A column that says `multi-choice`, or else that the question is open."""
    nested: str | None = None
    """A column that may hold the carried ones."""


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


OWN = Layout("m4forge", "question options answer images answerable group_id", {})
MMIU = Layout(
    "mmiu",
    "task question options input_image_path",
    {"domain": "visual_input_component", "origin": "source", **_same("relationship")},
)
LAYOUTS = (
    OWN,
    MMIU,
    Layout(
        "muirbench",
        "question options image_list",
        {"relationship": "image_relation", "domain": "image_type"},
    ),
    Layout("blink", "sub_task question choices image_1", {}, full_text="prompt"),
    Layout(
        "subtlebench",
        "image_1 image_2 question answer distractors",
        {"origin": "source", **_same("category", "domain", "caption")},
        nested="metadata",
    ),
    Layout(
        "mmrb",
        "subtask question_type question answer image_paths",
        {"origin": "source", **_same("question_type", "reasoning_steps")},
        answer_kinds=("letter", "text"),
        question_type="question_type",
    ),
)


def layout_with(columns: Iterable[str]) -> Layout | None:
    names = set(map(plain_name, columns))
    fitting = (one for one in LAYOUTS if names.issuperset(map(plain_name, one.signature.split())))
    return next(fitting, None)


def open_table(part: Part, expected: Collection[str], encoding: str | None = None) -> Table:
    table = read_table(part.file, expected, encoding=encoding)
    return with_boxes(_unnested(table._replace(name=part.name)))


def _unnested(table: Table) -> Table:
    layout = layout_with(table.columns)
    if not (layout and layout.nested and (nest := table.find(layout.nested))):
        return table
    absent = [column for column in layout.carried.values() if not table.find(column)]

    def rows() -> Iterator[Row]:
        for number, cells in table.rows:
            inner = unpacked(cells.get(nest))
            found = {name: inner.get(name) for name in absent} if isinstance(inner, dict) else {}
            yield Row(number, cells | found)

    return table._replace(columns=(*table.columns, *absent), rows=rows())
