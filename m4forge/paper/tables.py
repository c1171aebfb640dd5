"""A table as LaTeX, as Markdown and as CSV. Names stay text in each."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from m4forge.evaluation.percentages import percent
from m4forge.evaluation.statistics import Estimate
from m4forge.exports.card import latex_text, markdown_text

Cell = str | int | float | Estimate | None
"""An Estimate is a share, and is written in percent. None is what was not measured."""

_NOTHING = "\N{EN DASH}"
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    rules: Sequence[int] = ()
    """The rows above which LaTeX draws a line."""

    def latex(self) -> str:
        """A bare `tabular`, for the author's own `table` and caption."""

        def line(cells: Sequence[Cell]) -> str:
            texts = (
                (latex_text(value), latex_text(bounds)) for value, bounds in map(_words, cells)
            )
            return " & ".join(v + f" {{\\scriptsize {b}}}" * bool(b) for v, b in texts) + r" \\"

        lines = [rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}", r"\toprule"]
        lines.append(line(self.header))
        for at, row in enumerate(self.rows):
            lines += [*[r"\midrule"] * (at in (0, *self.rules)), line(row)]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def markdown(self) -> str:
        rows = [[markdown_text(" ".join(_words(cell))) for cell in row] for row in self._all]
        rows.insert(1, ["---", *["--:"] * (len(self.header) - 1)])
        lines = (f"| {' | '.join(row)} |" for row in rows)
        return "\n".join([markdown_text(self.caption), "", *lines, ""])

    def csv(self) -> str:
        """An interval's bounds have columns of their own."""
        bounded = [
            any(isinstance(cell, Estimate) and cell.low is not None for cell in column)
            for column in zip(*self._all, strict=True)
        ]

        def values(row: Sequence[Cell]) -> Iterator[object]:
            for cell, has_bounds in zip(row, bounded, strict=True):
                if isinstance(cell, Estimate):
                    own: list[object] = [
                        None if one is None else round(100 * one, 2) for one in cell
                    ]
                elif isinstance(cell, str):
                    # A spreadsheet would run it.
                    text = "'" * cell.lstrip().startswith(_FORMULA_STARTS) + cell
                    own = [text, f"{text} low", f"{text} high"]
                else:
                    own = [cell and round(cell, 4), None, None]
                yield from own[: 3 if has_bounds else 1]

        csv.writer(text := io.StringIO()).writerows(map(values, self._all))
        return text.getvalue()

    @property
    def _all(self) -> list[Sequence[Cell]]:
        return [self.header, *self.rows]


def _words(cell: Cell) -> tuple[str, str]:
    """The value, and any interval."""
    if isinstance(cell, Estimate):
        bounds = f"({percent(cell.low)}{_NOTHING}{percent(cell.high)})"
        return percent(cell.value), bounds * (cell.low is not None)
    if isinstance(cell, int | float):
        return format(cell, "," if isinstance(cell, int) else ".2f"), ""
    return _NOTHING if cell is None else cell, ""
