"""Chooses the items of a large task that the probes see."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from m4forge.schemas.base import digest

MOST_PROBED = 4000
# A few huge groups must not fill the sample, or a cue of one group would pass for the task's.
_FEWEST_GROUPS = 40


def in_parts(groups: Sequence[str]) -> list[list[int]]:
    """All rows, in parts that are about as large as can be probed."""
    rows = sorted(range(len(groups)), key=lambda row: digest(groups[row]))
    count = -(-len(rows) // MOST_PROBED)
    return [rows[len(rows) * at // count : len(rows) * (at + 1) // count] for at in range(count)]


def probed_rows(groups: Iterable[str]) -> list[int]:
    """From each row's group. Groups are taken whole, as their items may give each other away."""
    members: dict[str, list[int]] = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    if (total := sum(map(len, members.values()))) <= MOST_PROBED:
        return list(range(total))
    in_turn = [members[group] for group in sorted(members, key=digest)]
    most = MOST_PROBED // _FEWEST_GROUPS
    while sum(min(most, len(rows)) for rows in in_turn) < MOST_PROBED:
        most *= 2
    return sorted([row for rows in in_turn for row in rows[:most]][:MOST_PROBED])
