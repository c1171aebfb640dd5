"""Patterns such as `{key}/color/*.jpg`, which say which files belong to a key."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial

KEY = "{key}"

_TOKEN = re.compile(r"(\{key\}|\*\*/|\*\*|\*|\?)")
_WILDCARDS = {"*": "[^/]*", "**/": "(?:[^/]+/)*", "**": ".*", "?": "[^/]"}


def files_by_key(pattern: str, keys: Collection[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Keys are only compared with the names given, so none can reach any other file."""
    found = _matches(pattern, keys, ((name, name) for name in names))
    # Packing a folder puts its name before every path.
    if not found and len({name.partition("/")[0] for name in names}) == 1:
        inside = ((name.partition("/")[2], name) for name in names)
        return _matches(pattern, keys, inside)
    return found


def _matches(
    pattern: str, keys: Collection[str], names: Iterable[tuple[str, str]]
) -> dict[str, list[str]]:
    regex = cache(partial(_regex, pattern))
    lengths = {len(key) for key in keys}
    before = _TOKEN.split(pattern.partition(KEY)[0])
    found = defaultdict(list)
    for path, name in names:
        # Looking pieces of the path up costs the same for any number of keys.
        pieces = (path[at : at + length] for at in _starts(path, before) for length in lengths)
        for key in {piece for piece in pieces if piece in keys} if KEY in pattern else keys:
            if regex(key).fullmatch(path):
                found[key].append(name)
    return dict(found)


def _starts(path: str, before: list[str]) -> Iterator[int]:
    """Where a key may begin, given the tokens that come before it."""
    if len(before) == 1:
        yield len(before[0])
        return
    yield from (at for at in range(len(path)) if path.endswith(before[-1], 0, at))


def _regex(pattern: str, key: str) -> re.Pattern[str]:
    meanings = _WILDCARDS | {KEY: re.escape(key)}
    tokens = _TOKEN.split(pattern)
    return re.compile("".join(meanings.get(one) or f"(?i:{re.escape(one)})" for one in tokens))
