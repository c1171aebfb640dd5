"""The `sample` policy: a task passes once a random sample bounds its error rate.

Ids are hashes, so a task's unflagged items in the order of their ids are a random sequence. The
sample is as much of its start as has been settled without a gap, so nobody chooses what is in it.
Nor does a model: a doubted item keeps its place, and its old outcome until it has a new one.

A task is tested after every item. It can first pass with k errors at one size only, so sharing the
risk out among the values of k keeps the whole within it, however long the review goes on.
"""

import math
from collections.abc import Iterable
from itertools import chain, groupby, repeat
from operator import itemgetter

from duckdb import DuckDBPyConnection

from m4forge.review import log
from m4forge.review.log import Status
from m4forge.review.queue import Urgency
from m4forge.schemas.base import Model

_RISK = 0.05


class Sample(Model):
    size: int
    errors: int
    """Items that were rejected or had to be edited."""
    upper_bound: float
    """On the task's error rate: one-sided, and 95% for all sizes of the sample at once."""
    needed: int
    """How many more must be reviewed, if none of them is wrong. 0 once the task passes."""


def samples_in(database: DuckDBPyConnection) -> dict[str, Sample]:
    settings = log.settings_in(database)
    doubted = f"(FROM {log.VOTES_DESPITE_DOUBTS} WHERE item_id IN (SELECT item_id FROM doubts))"
    rows = database.execute(
        f"""WITH drawn AS (
            SELECT task, coalesce(root, id) AS lot, root IS NOT NULL AS edited,
                coalesce(nullif(own.status, 'pending'), earlier.status, own.status) AS status
            FROM items LEFT JOIN {log.statuses(settings)} AS own ON own.item_id = id
            LEFT JOIN {log.statuses(settings, doubted)} AS earlier ON earlier.item_id = id
            WHERE position IS NOT NULL AND urgency != {Urgency.FLAGGED}
        ), reach AS (
            SELECT task, count(*) AS total, max(lot) FILTER (edited OR status IS NOT NULL) AS last
            FROM drawn GROUP BY task
        )
        SELECT reach.task, total, edited, status FROM reach
        LEFT JOIN drawn ON drawn.task = reach.task AND lot <= last ORDER BY reach.task, lot"""
    ).fetchall()
    return {
        task: sample_of(
            (_is_error(edited, status) for _, _, edited, status in own if edited is not None),
            total,
            settings.max_error_rate,
        )
        for (task, total), own in groupby(rows, itemgetter(0, 1))
    }


def sample_of(outcomes: Iterable[bool | None], total: int, limit: float) -> Sample:
    """`outcomes` says in the sample's order which are errors; None, or its end, is unsettled."""
    size = errors = needed = found = 0
    for count, outcome in zip(range(total), chain(outcomes, repeat(None)), strict=False):
        if outcome is None and _rules_out(limit, found, count):
            break
        needed += outcome is None
        found += bool(outcome)
        if not needed:
            size, errors = count + 1, found
    return Sample(size=size, errors=errors, upper_bound=_upper_bound(errors, size), needed=needed)


def _is_error(edited: bool, status: str | None) -> bool | None:
    settled: dict[str | None, bool] = {Status.ACCEPTED: False, Status.REJECTED: True}
    return edited or settled.get(status)


def _rules_out(rate: float, errors: int, size: int) -> bool:
    share = 1 / ((errors + 1) * (errors + 2))  # 1/2, 1/6, 1/12 and so on add up to 1.
    return _chance_of_so_few(errors, size, rate) < _RISK * share


def _chance_of_so_few(errors: int, size: int, rate: float) -> float:
    """The binomial distribution function; SciPy's would slow the reviewer's start."""
    if errors >= size * rate:
        return 1  # At least a half, which is all that matters here.
    logs = (
        math.lgamma(size + 1) - math.lgamma(k + 1) - math.lgamma(size - k + 1)
        + k * math.log(rate) + (size - k) * math.log1p(-rate)
        for k in range(errors + 1)
    )  # fmt: skip
    return math.fsum(map(math.exp, logs))


def _upper_bound(errors: int, size: int) -> float:
    low, high = 0.0, 1.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (low, middle) if _rules_out(middle, errors, size) else (middle, high)
    return round(high, 4)
