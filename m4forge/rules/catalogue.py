"""What a recipe's `task` can name: a registered task, or a preset of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from m4forge.errors import InputError, suggest
from m4forge.rules.task import TASKS, Generator

_PRESETS = Path(__file__).with_name("tasks")


@dataclass(frozen=True)
class Listing:
    name: str
    asks: str
    covers: tuple[str, ...]
    rule: type[Generator]
    preset_of: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What the preset sets. A recipe's own settings go before them."""

    @classmethod
    def of(cls, name: str, rule: type[Generator]) -> "Listing":
        return cls(name, (rule.__doc__ or "\n").splitlines()[0], rule.covers, rule)

    @property
    def standing(self) -> str:
        """On real images. Blank for a rule whose page has its figures, and for a plug-in."""
        shown = _standings().get(self.name, "drawings only" if self.preset_of else "")
        alone = not self.rule.compares_images
        return "; ".join(filter(None, [shown, "one image can decide it" * alone]))

    def usual(self, source: str = "", count: int = 1, **settings: Any) -> Generator:
        entry = {"task": self.name, "source": source, "count": count}
        return self.rule.model_validate({**self.settings, **entry, **settings})


def catalogue() -> dict[str, Listing]:
    rules = {name: Listing.of(name, rule) for name, rule in TASKS.all().items()}
    return rules | {name: listing(name) for name in sorted(_presets(), key=str.casefold)}


def listing(name: str) -> Listing:
    if name in (rules := TASKS.all()):
        return Listing.of(name, rules[name])
    if name not in _presets():
        raise InputError(f"Unknown task '{name}'. {suggest(name, [*rules, *_presets()])}")
    settings = dict(_presets()[name])
    asks, rule = settings.pop("asks"), settings.pop("task")
    return Listing(name, asks, (f"mmiu:{name}",), TASKS.get(rule), rule, settings)


@cache
def _presets() -> dict[str, dict[str, Any]]:
    """Each is a recipe's task entry, with a line on what it asks."""
    files = (file.read_text(encoding="utf-8") for file in sorted(_PRESETS.glob("*/presets.yaml")))
    return {name: entry for text in files for name, entry in yaml.safe_load(text).items()}


@cache
def _standings() -> dict[str, str]:
    return dict(yaml.safe_load((_PRESETS / "standings.yaml").read_text(encoding="utf-8")))
