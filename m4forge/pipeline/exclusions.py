"""Reads a file that lists the items to leave out of a release."""

import re
from pathlib import Path
from typing import NamedTuple

from m4forge.errors import InputError
from m4forge.review.queue import ReviewQueue
from m4forge.sources.io.text import open_text
from m4forge.store.workspace import Workspace

# What a spreadsheet puts round a lone column's cells.
_PADDING = re.compile(r"""^[\s"',;]+|[\s"',;]+$""")


class Exclusions(NamedTuple):
    known: list[str]
    unknown: list[str]
    """As written: not in the queue, or no ids at all."""


def read_exclusions(file: Path, workspace: Workspace) -> Exclusions:
    """An id a line. `#` starts a comment."""
    with open_text(file) as lines:
        cells = [_PADDING.sub("", line.partition("#")[0]) for line in lines]
    if not (listed := list(dict.fromkeys(filter(None, cells)))):
        raise InputError(f"{file} lists no items. Write an id a line, or remove --without.")
    queued = {entry.id for entry in ReviewQueue(workspace).entries()}
    known = [id for id in dict.fromkeys(map(str.lower, listed)) if id in queued]
    if not known:
        raise InputError(
            f"No line of {file} is the id of an item in {workspace.root}; the first is "
            f"'{listed[0][:60]}'. Write a whole id a line, as `m4forge review list` shows them."
        )
    return Exclusions(known, [id for id in listed if id.lower() not in queued])
