"""Parses YAML that people wrote, within the limits on aliases and nesting."""

from dataclasses import dataclass
from typing import Any

import yaml

from m4forge.errors import InputError
from m4forge.schemas.limits import DEEPEST_NESTING, MOST_ALIASED_VALUES, TOO_DEEP


def parse_yaml(
    text: str, name: object, loader: type[yaml.SafeLoader | yaml.BaseLoader] = yaml.SafeLoader
) -> Any:
    """Raises InputError beyond a limit, and YAMLError for the caller to explain."""
    try:
        _check_limits(text, name)
        return yaml.load(text, loader)
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        # PyYAML lets these out, for a date such as 2024-13-01 or a tag such as `!!int x`.
        raise yaml.MarkedYAMLError(problem=f"a value cannot be read ({error})") from error


@dataclass
class _Extent:
    """Of a value, with its aliases written out."""

    values: int = 1
    levels: int = 0


def _check_limits(text: str, name: object) -> None:
    anchors: dict[str | None, _Extent] = {}
    around: list[tuple[str | None, _Extent]] = [(None, _Extent())]
    aliased = 0

    def refusal(event: Any, problem: str) -> InputError:
        line = event.start_mark.line + 1
        return InputError(f"{name}, line {line}: {problem}. Write it more plainly.")

    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            around.append((event.anchor, _Extent(levels=1)))
            if len(around) - 1 > DEEPEST_NESTING:
                raise refusal(event, TOO_DEEP)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, extent = around.pop()
            anchors[anchor] = extent
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in around):
                raise refusal(event, f"the alias *{event.anchor} is part of what it stands for")
            extent = anchors.get(event.anchor, _Extent())
            if (aliased := aliased + extent.values) > MOST_ALIASED_VALUES:
                raise refusal(event, f"its aliases stand for over {MOST_ALIASED_VALUES:,} values")
            if len(around) - 1 + extent.levels > DEEPEST_NESTING:
                raise refusal(event, TOO_DEEP)
        elif isinstance(event, yaml.ScalarEvent):
            extent = _Extent()
        else:
            continue
        parent = around[-1][1]
        parent.values += extent.values
        parent.levels = max(parent.levels, extent.levels + 1)
