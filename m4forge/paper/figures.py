"""The figures of a benchmark paper, as PDF and PNG."""

import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from m4forge.exports.columns import shown_fields
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.release import Release
from m4forge.exports.sheets import draw_sheet
from m4forge.paper.numbers import GRADES
from m4forge.rules.wording import without_images
from m4forge.schemas.record import LETTERS
from m4forge.schemas.row import Row

_STYLE: Any = {
    "font.size": 8,
    # Conferences refuse Type 3 fonts, and a name may hold two dollar signs.
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_COLOURS = {"easy": "#bcd7ec", "medium": "#5b9bc9", "hard": "#17477a", None: "#b5b5b5"}
_KEY_COLOUR = "#146c2e"
_PAGE_WIDTH, _LINE, _LETTERS_A_LINE = 7.0, 0.145, 56
_MOST_EXAMPLES, _MOST_LINES = 6, 4


def distribution(release: Release) -> dict[str, bytes]:
    with matplotlib.rc_context(_STYLE):
        tasks = release.tasks
        figure = Figure((4.5, 0.9 + 0.22 * len(tasks)), layout="constrained")
        axes, ends = figure.subplots(), [0] * len(tasks)
        for grade in (*GRADES, None):
            counts = [sum(row.difficulty == grade for row in rows) for rows in tasks.values()]
            if any(counts):
                style: Any = {"color": _COLOURS[grade], "label": grade or "ungraded"}
                bars = axes.barh(range(len(tasks)), counts, left=ends, **style)
                ends = [end + count for end, count in zip(ends, counts, strict=True)]
        axes.bar_label(bars, [f"{end:,}" for end in ends], padding=3)
        axes.set_yticks(range(len(tasks)), list(tasks))
        axes.set(xlabel="Items", xlim=(0, 1.12 * max(ends)))
        axes.invert_yaxis()
        figure.legend(loc="outside upper right", ncols=4, frameon=False)
        return _saved(figure)


def example_rows(release: Release) -> list[Row]:
    """The tasks take turns, with `train` first. No image is shown that may not be passed on."""
    private = {one.name for one in release.manifest.sources if not one.redistributable}
    ranked: list[tuple[int, Row]] = []
    for rows in release.tasks.values():
        fit = [row for row in rows if row.item.answerable and row.item.source not in private]
        fit.sort(key=lambda row: (row.item.split != "train", bool(row.item.flags), row.item.id))
        # Items of one group may share their images.
        firsts = {row.item.group_id: row for row in reversed(fit)}
        ranked += enumerate(row for row in fit if firsts[row.item.group_id] is row)
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])[:_MOST_EXAMPLES]]


def examples(release: Release, rows: Sequence[Row]) -> dict[str, bytes]:
    images, column = EmbeddedImages(release), _PAGE_WIDTH / 2
    width = column - 0.2
    sheets = [draw_sheet(row.item, images.of(row), 720) for row in rows]
    texts = [list(_lines(row)) for row in rows]
    tall = [min(1.5, width * sheet.height / sheet.width) for sheet in sheets]
    needed = [own + _LINE * (len(lines) + 3) for own, lines in zip(tall, texts, strict=True)]
    heights = [max(needed[2 * at : 2 * at + 2]) for at in range(math.ceil(len(rows) / 2))]
    with matplotlib.rc_context(_STYLE):
        figure = Figure((column * min(2, len(rows)), sum(heights)))
        inches = figure.dpi_scale_trans
        for at, (row, sheet, lines) in enumerate(zip(rows, sheets, texts, strict=True)):
            left, top = 0.1 + column * (at % 2), sum(heights[at // 2 :]) - 0.05
            figure.text(left, top, row.item.task, transform=inches, va="top", weight="bold")
            bottom = top - 1.2 * _LINE - tall[at]
            across, down = figure.get_size_inches()
            axes = figure.add_axes((left / across, bottom / down, width / across, tall[at] / down))
            axes.imshow(sheet)
            axes.set_anchor("W")
            axes.set_axis_off()
            for number, (text, is_key) in enumerate(lines):
                style: Any = {"color": _KEY_COLOUR, "weight": "bold"} if is_key else {}
                place = left, bottom - _LINE * (number + 1.1)
                figure.text(*place, text, transform=inches, fontsize=7.5, **style)
        return _saved(figure)


def _lines(row: Row) -> Iterator[tuple[str, bool]]:
    """With whether each is of the right option."""
    fields = shown_fields(row.item)
    question = " ".join(without_images(f"{fields['context']}\n{fields['question']}").split())
    for line in textwrap.wrap(question, _LETTERS_A_LINE, max_lines=2 * _MOST_LINES):
        yield line, False
    for letter, option in zip(LETTERS, fields["options"], strict=False):
        is_key = letter == row.item.letter
        shape: Any = {"max_lines": _MOST_LINES, "subsequent_indent": " " * 4}
        for line in textwrap.wrap(f"{letter}. {option}", _LETTERS_A_LINE - 6 * is_key, **shape):
            yield line, is_key


def _saved(figure: Figure) -> dict[str, bytes]:
    """By suffix, and without a date, so that the same release gives the same files."""
    files = {}
    for kind, metadata in {"pdf": {"CreationDate": None}, "png": None}.items():
        figure.savefig(file := io.BytesIO(), format=kind, dpi=300, metadata=metadata)
        files[kind] = file.getvalue()
    return files
