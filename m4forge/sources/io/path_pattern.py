"""Patterns such as `{category}/{state}/*`, which read labels from a path."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator

from m4forge.errors import suggest
from m4forge.sources.tables.truths import WORDS

FIELDS = ("category", "state", "identity", "emotion", "action", "group", *WORDS)

_TOKEN = re.compile(r"(\{[^{}/]*\}|\*\*/|\*\*|\*)")

# A star takes as little as it can, so that `*_{state}` finds half_peeled in 2_half_peeled.
_WILDCARDS = {"*": "[^/]*?", "**/": "(?:[^/]+/)*?", "**": ".*?"}


class PathPattern:
    def __init__(self, pattern: str) -> None:
        """Raises ValueError for a pattern that is not valid."""
        self.fields: list[str] = []
        tokens = _TOKEN.split(pattern.replace("\\", "/").removeprefix("./"))
        self._regex = re.compile("".join(map(self._translated, tokens)), re.IGNORECASE)

    def labels(self, path: str) -> dict[str, Any] | None:
        """None if the path does not match. The pattern may leave out the file's extension."""
        match = self._regex.fullmatch(path.rpartition(".")[0]) or self._regex.fullmatch(path)
        if not match:
            return None
        return {
            field: WORDS[field][label.casefold()] if field in WORDS else label
            for field, label in match.groupdict().items()
        }

    def _translated(self, token: str) -> str:
        if token in _WILDCARDS:
            return _WILDCARDS[token]
        if not _TOKEN.fullmatch(token):
            if "{" in token or "}" in token:
                raise ValueError("a brace is not matched; write a field as {category}")
            return re.escape(token)
        field = token[1:-1].strip()
        if field not in FIELDS:
            raise ValueError(f"there is no field {token}. {suggest(field, FIELDS)}")
        if field in self.fields:
            return f"(?P={field})"
        self.fields.append(field)
        label = f"(?a:{'|'.join(WORDS[field])})" if field in WORDS else "[^/]+"
        return f"(?P<{field}>{label})"


def _checked(pattern: str) -> str:
    PathPattern(pattern)
    return pattern


PatternText = Annotated[str, AfterValidator(_checked)]
