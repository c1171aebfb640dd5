"""What `suggest` found, and the recipe that follows from it."""

import math
import os
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from m4forge.errors import printable
from m4forge.schemas.base import Model
from m4forge.schemas.drops import DropCount

# Estimates come from a few draws, so a recipe asks for less.
_SHARE_ASKED = 0.7


class FoundSource(Model):
    name: str
    what: str
    entry: dict[str, Any]
    samples: int
    annotations: tuple[str, ...]
    dropped: tuple[DropCount, ...]
    doubt: str


class Fit(Model):
    name: str
    task: str
    settings: dict[str, Any]
    source: str
    asks: str
    """A question that it made of this source, or failing that what it asks in general."""
    generic: bool = False
    """Whether it would ask the same of any images."""
    items: int
    """An estimate, with each sample drawn on as often as the task allows by default."""
    why_none: str | None


class Offer(Model):
    """To have models label a source."""

    source: FoundSource
    tasks: tuple[Fit, ...]
    """Their estimates are from other data."""
    images: int
    minutes: int
    """At most, on two cores."""


class Suggestion(Model):
    sources: tuple[FoundSource, ...]
    tasks: tuple[Fit, ...]
    unread: tuple[str, ...] = ()
    """What looked like a source, and why it could not be read."""
    annotate: Offer | None = None

    @property
    def chosen(self) -> list[Fit]:
        """Those that use the labels, if there are any."""
        fits = [fit for fit in self.tasks if fit.items]
        return [fit for fit in fits if not fit.generic] or fits


def recipe_text(suggestion: Suggestion, name: str, folder: Path, count: int) -> str:
    """Paths near `folder`, where the recipe is to lie, are written from there."""
    fits = [fit for fit in suggestion.tasks if fit.items]
    uses = Counter(fit.task for fit in fits)
    lines = [f"name: {_flow(name)}", "", "sources:"]
    for source in suggestion.sources:
        entry = {"license": "unknown"} | source.entry
        remarks = filter(None, [f"{source.what}, {source.samples} samples.", source.doubt])
        lines += (line for remark in remarks for line in _comment(remark))
        lines.append(f"  {_flow(source.name)}:")
        for key in sorted(entry, key=lambda key: key == "license"):
            lines.append(f"    {key}: {_flow(_relative(entry[key], folder))}")
    lines += ["", "tasks:"]
    chosen = suggestion.chosen
    for fit in fits:
        if fit is next((one for one in fits if one not in chosen), None):
            lines += ["", "  # These work on any images, and use none of the labels."]
        asked = min(count, math.ceil(fit.items * _SHARE_ASKED))
        named = {"name": fit.name} if uses[fit.task] > 1 and fit.settings else {}
        entry = {"task": fit.task, **named, "source": fit.source, "count": asked, **fit.settings}
        lines += _comment(f"{fit.asks} (About {fit.items} items at most.)")
        lines.append(f"  {'# ' * (fit not in chosen)}- {_flow(entry)}")
    return "\n".join([*lines, ""])


def _comment(text: str) -> list[str]:
    lines = textwrap.wrap(printable(" ".join(text.split())), 96, break_long_words=False)
    return [f"  # {line}" for line in lines]


def _relative(value: object, folder: Path) -> object:
    if not isinstance(value, Path):
        return value
    home = next((one for one in (folder, folder.parent) if value.is_relative_to(one)), None)
    return (Path(os.path.relpath(value, folder)) if home else value).as_posix()


def _flow(value: object) -> str:
    style = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False}
    text: str = yaml.safe_dump([value], width=math.inf, **style)  # type: ignore[call-overload]
    return text.strip()[1:-1]
