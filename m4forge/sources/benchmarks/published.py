"""Makes Samples of the rows of a benchmark in a known layout."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from m4forge.schemas.record import IMAGE_MARK
from m4forge.schemas.sample import Question, SourceImage
from m4forge.sources.benchmarks.entries import Entry, read_entries
from m4forge.sources.benchmarks.layouts import MMIU, OWN, Layout
from m4forge.sources.benchmarks.reading import Part
from m4forge.sources.benchmarks.roles import find_roles
from m4forge.sources.benchmarks.wording import Wording, marked, unlettered
from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.answers import KINDS, Answered, is_withheld
from m4forge.sources.tables.columns import metadata_in
from m4forge.sources.tables.questions import answers_in
from m4forge.sources.tables.tabular import Row, Table, cell_text
from m4forge.sources.tables.truths import truth_in
from m4forge.store.images import ImageStore

# What a release works out anew for each of its rows.
_OWN_COLUMNS = (
    "id task question context options answer images regions answerable counterpart_id strategy "
    "options_by options_model options_prompt group_id source license reviewed reasoning_paths"
)


class Listed(NamedTuple):
    """A row, before its images are at hand."""

    entry: Entry
    layout: Layout
    part: Part
    metadata: dict[str, str]


@dataclass(eq=False)
class Published:
    benchmark: str
    entry: Entry
    question: Question
    images: tuple[SourceImage, ...]
    answerable: bool
    metadata: dict[str, str]
    twin: "Published | None" = field(default=None, repr=False)

    @property
    def where(self) -> str:
        return f"{self.benchmark}: {self.entry.where}"


def listed_rows(
    table: Table, layout: Layout, part: Part, tasks: Collection[str], store: ImageStore
) -> tuple[list[Listed], set[str]]:
    """Those of these tasks, or of any if none is named; and the names of all the table's tasks."""
    roles, seen = find_roles(table, {}), set[str]()
    carried = {name: table.find(column) for name, column in layout.carried.items()}
    if layout is OWN:
        carried = {name: name for name in table.columns if name not in _OWN_COLUMNS.split()}
    present = {name: column for name, column in carried.items() if column}

    def chosen() -> Iterator[Row]:
        for row in table.rows:
            task = cell_text(row.cells.get(roles.single.get("task", ""))) or part.config
            seen.add(task)
            if not tasks or task in tasks:
                yield row

    kept = {*present.values(), "license", "answerable", "question", layout.full_text or ""}
    entries = read_entries(table._replace(rows=chosen()), roles, part, store, kept)
    return [Listed(one, layout, part, metadata_in(one.cells, present)) for one in entries], seen


def published(benchmark: str, listed: Listed, images: tuple[SourceImage, ...]) -> Published:
    entry, layout = listed.entry, listed.layout
    question = _question(entry, layout, len(images))
    answerable = truth_in(entry.cells.get("answerable"), "answerable")
    if answerable is None:
        answerable = not (entry.twin and str(question.answer).casefold().startswith("none of"))
    metadata = {
        "benchmark": benchmark,
        "source_task": entry.task,
        **_relationship(entry, layout),
        **{name: text for name, text in listed.metadata.items() if text},
    }
    if entry.has_id:
        metadata["source_id"] = entry.id
    return Published(benchmark, entry, question, images, answerable, metadata)


def link_twins(rows: Collection[Published]) -> None:
    """Of one benchmark. Only one of the two need name the other."""
    by_id = {(row.entry.task, row.entry.id): row for row in rows}
    for row in rows:
        other = by_id.get((row.entry.task, row.entry.twin or ""))
        if other and other.answerable != row.answerable and not (row.twin or other.twin):
            row.twin, other.twin = other, row


def _question(entry: Entry, layout: Layout, images: int) -> Question:
    if layout.question_type and "choice" not in str(entry.cells.get(layout.question_type)).lower():
        # Any lettered lines in it, such as a dialogue's, are no options.
        entry = replace(entry, text=cell_text(entry.cells["question"]) or "", options=())
    withheld = is_withheld(Answered(entry.answer, entry.options, entry.where))
    if withheld if entry.options else not answers_in(entry.answer):
        raise Unusable("answer withheld")
    if len(entry.options) == 1:
        raise Unusable("only one option")
    written = _written(entry, layout)
    context, text, options = marked(unlettered(written), images)
    if not text:
        raise Unusable("blank question")
    answer, *accepted = [options[_key(entry, layout)]] if options else answers_in(entry.answer)
    return Question(
        text=text,
        answer=answer,
        accepted=accepted,
        options=tuple(dict.fromkeys(filter(None, options))),
        context=context,
        kind=entry.task,
    )


def _written(entry: Entry, layout: Layout) -> Wording:
    if not (full := cell_text(entry.cells.get(layout.full_text or ""))):
        return Wording(entry.context, entry.text, entry.options)
    context, text, _ = unlettered(Wording(full, entry.text, entry.options))
    if text in context and not context.endswith(text):
        return Wording("", context, entry.options)
    return Wording(context.removesuffix(text).strip(), text, entry.options)


def _key(entry: Entry, layout: Layout) -> int:
    found = (KINDS[kind](entry.answer, entry.options) for kind in layout.answer_kinds)
    keys = (0,) if entry.from_distractors else next(filter(None, found), ())
    if len(keys) != 1 or not entry.options[keys[0]]:
        reason = "several right options" if len(keys) > 1 else "answer is not an option"
        raise Unusable(reason, str(entry.answer)[:60])
    if entry.options.count(right := entry.options[keys[0]]) > 1 and IMAGE_MARK not in right:
        raise Unusable("several right options", right[:60])
    return keys[0]


def _relationship(entry: Entry, layout: Layout) -> dict[str, str]:
    """MMIU has no column for it, but files its images under it."""
    folders = PurePosixPath(entry.images[0].name or "").parent.parts if layout is MMIU else ()
    endings = ("-semantic", "-temporal", "-spatial")
    named = [folder for folder in folders if folder.endswith(endings)]
    return {"relationship": named[-1]} if named else {}
