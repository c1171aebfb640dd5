"""Files that say which category each individual object belongs to."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from m4forge.errors import InputError
from m4forge.sources.io.text import open_bytes, wrong_encoding
from m4forge.sources.tables.tabular import cell_id, read_table

_Pair = tuple[object, object]

_CURE = "Save it as a CSV file with the columns `identity` and `category`."


def read_categories(path: Path, identities: Collection[str], encoding: str) -> dict[str, str]:
    """The category of each of these identities that the table or .npy file lists."""
    is_array = path.suffix.lower() == ".npy"
    pairs = _array_pairs(path, identities, encoding) if is_array else _table_pairs(path, encoding)
    listed: dict[str, str] = {}
    for identity, category in (map(cell_id, pair) for pair in pairs):
        if identity and category and listed.setdefault(identity, category) != category:
            raise InputError(
                f"{path.name} puts '{identity}' in both '{listed[identity]}' and '{category}'. "
                "Keep one."
            )
    # A file of numbers cannot pad them as folder names do: 7 stands for 007.
    found = {
        name: listed.get(cell_id(name) or "") or listed.get(name.lstrip("0") or "0")
        for name in identities
    }
    return {name: category for name, category in found.items() if category}


def _table_pairs(path: Path, encoding: str) -> Iterable[_Pair]:
    table = read_table(path, ("identity", "category"), encoding=encoding)
    if len(table.columns) == 2 and not (table.find("identity") and table.find("category")):
        identity, category = table.columns
        if identity == table.find("category") or category == table.find("identity"):
            identity, category = category, identity
    else:
        identity, category = table.require("identity"), table.require("category")
    return ((row.cells.get(identity), row.cells.get(category)) for row in table.rows)


def _array_pairs(path: Path, identities: Collection[str], encoding: str) -> Iterable[_Pair]:
    try:
        with open_bytes(path) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path.name} is not a plain NumPy array, and pickled objects are never loaded, "
            f"as they can run code. {_CURE}"
        ) from error
    if array.dtype.kind == "S":
        try:
            array = np.char.decode(array, encoding)
        except UnicodeError as error:
            raise wrong_encoding(path.name, encoding) from error
    if array.ndim == 2 and 1 in array.shape and array.shape != (1, 2):
        array = array.ravel()
    if array.ndim == 1 and not array.dtype.names:
        return enumerate(array.tolist(), _first_number(identities, len(array)))
    if array.ndim == 2 and array.shape[1] == 2:
        return [(identity, category) for identity, category in array.tolist()]
    if array.ndim == 2 and array.shape[0] == 2:
        return zip(*array.tolist(), strict=True)
    raise InputError(
        f"{path.name} has the shape {array.shape}. It should hold one category for each object "
        f"number, or rows of object and category. {_CURE}"
    )


def _first_number(identities: Collection[str], count: int) -> int:
    """Objects are numbered from 0, unless the last one would then lie just past the end."""
    numbers = {int(name) for name in identities if name.isdecimal()}
    return 1 if count in numbers and 0 not in numbers else 0
