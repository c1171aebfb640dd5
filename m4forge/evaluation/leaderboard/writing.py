"""The leaderboard as Markdown for a card, and as a page that needs nothing beside it."""

from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from m4forge.audit.page.templating import sealed_page
from m4forge.evaluation.leaderboard.board import Board, Standing, mean_of
from m4forge.evaluation.leaderboard.consensus import against_the_key, solved_by_all
from m4forge.evaluation.leaderboard.task_map import task_map
from m4forge.evaluation.percentages import interval, percent
from m4forge.exports.card import markdown_text
from m4forge.store.files import write_file

SOLVED = "solved.txt"
SUMMARY_HEADER = ("Model", "Rank", "Mean", "95% interval", "Tasks", "Items")

_METHOD = (
    "Accuracy in percent. The mean is over all {} tasks, and an absent one counts 0. Its 95% "
    "interval allows for items that share a group. An unreadable reply or a refusal is wrong; a "
    "failed request is left out."
)
_MOST_COLUMNS = 12


def write_board(board: Board, folder: Path) -> list[Path]:
    solved, doubts = solved_by_all(board), against_the_key(board)
    models = ", ".join(one.marked.run.model for one in board.full_contenders)
    listed = [f"# Right in all of: {models}", *(id for _, id in solved)]
    contents = {
        "leaderboard.md": markdown(board),
        "leaderboard.html": page_of(
            __package__,
            board=board,
            method=_METHOD.format(len(board.tasks)),
            map=task_map(board),
            doubts=doubts,
            solved=len(solved),
        ),
        SOLVED: "".join(" ".join(line.split()) + "\n" for line in listed),
    }
    for name, text in contents.items():
        write_file(folder / name, text.encode(errors="replace"))
    return [folder / name for name in contents]


def page_of(package: str, **values: object) -> str:
    """A package's page, in the leaderboard's style and with its parts at hand."""
    filters: dict[str, Callable[..., object]] = {"points": percent, "mean_of": mean_of}
    style, script = _template("page.css"), _template("sorting.js")
    return sealed_page([package, __package__], style, filters, script, **values)


def summary_row(board: Board, one: Standing) -> tuple[object, ...]:
    bounds, rank = interval(*one.interval or (None, None)), board.rank(one) or "partial"
    tasks = f"{one.tasks_done} of {len(board.tasks)}"
    return one.title, rank, percent(one.mean), bounds, tasks, one.items


def markdown(board: Board) -> str:
    """Many tasks go down the side, in a table of their own."""
    summary = [list(SUMMARY_HEADER)]
    tasks = [list(map(markdown_text, board.tasks))]
    for one in board.standings:
        title, *figures = map(str, summary_row(board, one))
        summary.append([markdown_text(title), *figures])
        tasks.append([percent(score.accuracy if score else None) for score in one.scores])
    for name, floor in board.floors.items():
        summary.append([f"*{name}*", "", percent(mean_of(floor)), "", "", ""])
        tasks.append(list(map(percent, floor)))
    if len(board.tasks) <= _MOST_COLUMNS:
        tables = [[left + right for left, right in zip(summary, tasks, strict=True)]]
    else:
        names = ["Task", *(row[0] + " (partial)" * (row[1] == "partial") for row in summary[1:])]
        tables = [summary, [names, *map(list, zip(*tasks, strict=True))]]
    lines = ["## Leaderboard\n", f"{markdown_text(board.name)}. {_METHOD.format(len(tasks[0]))}\n"]
    lines += (line for table in tables for line in _table(table))
    lines += (f"- {markdown_text(remark)}" for remark in board.remarks)
    return "\n".join(lines).rstrip() + "\n"


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for row in (rows[0], ["---", *["--:"] * (len(rows[0]) - 1)], *rows[1:]):
        yield f"| {' | '.join(row)} |"
    yield ""


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")
