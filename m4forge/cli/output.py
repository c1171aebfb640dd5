"""Prints for people or for programs. Text from data is never read as markup or terminal codes."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from m4forge.errors import printable

if TYPE_CHECKING:
    from m4forge.pipeline.runner import Progress

_WIDTH_OF_A_LOG = 200


def say(text: str, err: bool = False) -> None:
    print(printable(text), file=sys.stderr if err else sys.stdout, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, title in enumerate(header):
        numbers = any(isinstance(row[index], int) for row in rows)
        table.add_column(title, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_LOG)
    console.print(table)
    console.print()


@contextmanager
def progress_bars(first_step: str) -> Iterator["Progress"]:
    """On stderr: a bar for each stage, or in a log, a line when it is done."""
    from rich import progress as bars

    console = Console(stderr=True)
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as display:
        starting = display.add_task(first_step, total=None)
        shown: dict[str, bars.TaskID] = {}
        logged = set()

        def update(stage: str, subject: str, done: int, total: int) -> None:
            label = printable(f"{stage} {subject}".strip())
            display.update(starting, visible=False)
            if label not in shown:
                shown[label] = display.add_task(label)
            display.update(shown[label], completed=done, total=total)
            if not console.is_terminal and done == total and label not in logged:
                logged.add(label)
                say(f"{label}: {done}/{total}", err=True)

        yield update
