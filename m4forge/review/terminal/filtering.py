"""The menu that changes the filters."""

from dataclasses import replace

from rich.text import Text

from m4forge.review.leases import Filters
from m4forge.review.log import Status
from m4forge.review.terminal.wording import plain


class FilterMenu:
    def __init__(self, filters: Filters, tasks: list[str]) -> None:
        self.filters, self._tasks, self._row = filters, [None, *tasks], 0

    def press(self, key: str) -> None:
        self._row = (self._row + {"up": -1, "down": 1, "tab": 1}.get(key, 0)) % 3
        if not (step := {"left": -1, "right": 1, " ": 1}.get(key)):
            return
        now = self.filters
        if self._row == 0:
            task = self._tasks[(self._tasks.index(now.task) + step) % len(self._tasks)]
            self.filters = replace(now, task=task)
        elif self._row == 1:
            self.filters = replace(now, flagged=not now.flagged)
        else:
            statuses = list(Status)
            status = statuses[(statuses.index(now.status) + step) % len(statuses)]
            self.filters = replace(now, status=status)

    def text(self) -> Text:
        rows = {
            "Task": self.filters.task or "all",
            "Flagged only": "yes" if self.filters.flagged else "no",
            "Status": self.filters.status.value,
        }
        return Text("\n").join(
            Text.assemble(f"{name:<14}", plain(f" {value} ", "reverse" if row == self._row else ""))
            for row, (name, value) in enumerate(rows.items())
        )
