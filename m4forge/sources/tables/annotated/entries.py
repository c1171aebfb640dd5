"""Takes apart the cells that list several things, as JSON, as Parquet or as `name: 1 2 | ...`."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import cell_text, plain_name

_NAME_KEYS = ("id", "name", "label", "category")
# The colons of 1:30 name nothing.
_NAMED = re.compile(r"(.*)(?:(?<!\d):|:(?!\d))(.*)", re.DOTALL)
_BLANKS = {"", "-", "null", "none", "nan", "na", "n/a"}


class Entry(NamedTuple):
    name: str | None
    value: Any
    """What follows the name."""
    keys: Mapping[str, Any] = {}
    """Of an entry that is a JSON object."""

    def get(self, *keys: str) -> Any:
        return next((self.keys[key] for key in keys if self.keys.get(key) is not None), None)


def entries_in(cell: Any, keys: Collection[str], between: str) -> list[Entry]:
    """`keys` tell one entry from a mapping of names. `between` parts the entries of a text."""
    cell = unpacked(cell)
    if isinstance(cell, dict):
        if _plain_keys(cell).keys().isdisjoint(keys):
            named = ((name, value) for name, value in cell.items() if value is not None)
            return [Entry(cell_text(name), value) for name, value in named]
        cell = _objects(cell)
    if not isinstance(cell, list):
        cell = re.split(f"[{between}]", cell_text(cell) or "")
    elif cell and not any(isinstance(one, list | tuple | dict) or _is_named(one) for one in cell):
        cell = [cell]
    return [_entry(one) for one in cell if not isinstance(one, str) or one.strip()]


def texts_in(cell: Any, count: int, field: str) -> list[str]:
    """One for each image, of which some may be blank."""
    listed = unpacked(cell)
    if not isinstance(listed, list):
        text = cell_text(cell) or ""
        between = next((one for one in ("\n", "|") if one in text), ";")
        listed = text.split(between) if count > 1 else [text]
    require_one_each(listed, count, field)
    if any(isinstance(one, list | dict | bytes) for one in listed):
        raise Unusable(f"malformed {field}", "write a plain text for each image")
    return [cell_text(one) or "" for one in listed]


def require_one_each(values: Collection[Any], count: int, field: str) -> None:
    if len(values) != count:
        raise Unusable(
            f"{field} and images differ in number",
            f"{len(values)} for {count} images; give one for each",
        )


def is_absent(value: Any) -> bool:
    """Whether it stands for a place that is hidden or unlabelled."""
    if isinstance(value, list | tuple | dict):
        return all(map(is_absent, value.values() if isinstance(value, dict) else value))
    return (cell_text(value) or "").casefold() in _BLANKS


def without_number(name: str | None) -> str | None:
    """The category of "car 2"."""
    return re.sub(r"[\s#_-]*\d+$", "", name or "") or None


def _entry(one: Any) -> Entry:
    if isinstance(one, dict):
        keys = _plain_keys(one)
        names = (cell_text(keys.get(key)) for key in _NAME_KEYS)
        return Entry(next(filter(None, names), None), None, keys)
    if isinstance(one, str) and (match := _NAMED.fullmatch(one)):
        return Entry(cell_text(match[1]), match[2])
    if isinstance(one, list | tuple) and one and _is_a_word(one[0]):
        return Entry(one[0].strip(), list(one[1:]) if len(one) > 2 else one[-1])
    return Entry(None, one)


def _is_named(one: Any) -> bool:
    return isinstance(one, str) and bool(_NAMED.fullmatch(one))


def _is_a_word(one: Any) -> bool:
    return isinstance(one, str) and not is_absent(one) and one.strip()[0].isalpha()


def _objects(cell: dict[Any, Any]) -> list[dict[Any, Any]]:
    """`datasets` keeps a list of objects as one object of lists."""
    names = next((value for key, value in _plain_keys(cell).items() if key in _NAME_KEYS), None)
    if isinstance(names, list) and all(
        isinstance(values, list) and len(values) == len(names) for values in cell.values()
    ):
        return [dict(zip(cell, one, strict=True)) for one in zip(*cell.values(), strict=True)]
    return [cell]


def _plain_keys(cell: dict[Any, Any]) -> dict[str, Any]:
    return {plain_name(str(key)): value for key, value in cell.items()}
