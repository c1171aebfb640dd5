"""What the card says of a release's rows, counted in one pass over them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Self

from m4forge.exports.columns import Carried
from m4forge.schemas.record import MODEL_LABELLED, UNCONFIRMED, Item, Split
from m4forge.schemas.row import Row


class TaskContents:
    def __init__(self, first: Item) -> None:
        self.first = first
        """The card's example. Its choice says nothing of its key, and is from `train` if it can."""
        self.carried = Carried()
        self.splits, self.makers = Counter[Split](), Counter[str]()
        self.strategies, self.labels, self.models = Counter[str](), Counter[str](), Counter[str]()
        self.corrected = self.reasoned = self.unconfirmed = 0
        self.labelled_by = Counter[str]()
        self._options, self._uses, self._groups = Counter[int](), Counter[str](), set[str]()

    def add(self, row: Row) -> None:
        item = row.item
        self.carried.add_row(row)
        self.splits[item.split] += 1
        self.makers[_maker(item)] += 1
        self.strategies.update(filter(None, [item.strategy]))
        self.labels.update(path.label for path in row.reasoning)
        self.models.update(f"{path.model}, prompt {path.prompt}" for path in row.reasoning)
        self.corrected += bool(item.edited_from)
        self.labelled_by.update(filter(None, [item.metadata.get(MODEL_LABELLED)]))
        self.unconfirmed += UNCONFIRMED in item.flags
        self.reasoned += bool(row.reasoning)
        self._options[len(item.options)] += 1
        self._uses.update({picture.origin for picture in item.images})
        self._groups.add(item.group_id)

    @property
    def chance(self) -> float:
        return (
            sum(count / options for options, count in self._options.items()) / self.splits.total()
        )

    @property
    def groups(self) -> int:
        return len(self._groups)

    @property
    def images(self) -> int:
        return len(self._uses)

    @property
    def mean_uses(self) -> float:
        return self._uses.total() / len(self._uses)

    @property
    def most_uses(self) -> int:
        return max(self._uses.values())


class Contents:
    def __init__(self) -> None:
        self.tasks: dict[str, TaskContents] = {}
        self.reviewed = self.doubted = 0
        self.licenses = Counter[tuple[str, str]]()
        """By source and set of licences."""
        self.credits: dict[str, set[str]] = defaultdict(set)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        contents = cls()
        for row in rows:
            contents.add(row)
        return contents

    def add(self, row: Row) -> None:
        item = row.item
        if item.task not in self.tasks:
            self.tasks[item.task] = TaskContents(item)
        self.tasks[item.task].add(row)
        self.reviewed += row.reviewed
        self.doubted += bool(item.flags) and not row.reviewed
        self.licenses[item.source, item.license] += 1
        self.credits[item.source].update(item.credits)

    @property
    def examples(self) -> dict[str, Item]:
        """By their pictures' paths, which no task's folder can have."""
        return {f"_card/{task}.jpg": own.first for task, own in self.tasks.items()}


def _maker(item: Item) -> str:
    if item.options_by == "model":
        return f"model-made by {item.options_model}, prompts {item.options_prompt}"
    return item.options_by
