"""The log of verdicts as CSV or JSONL."""

import csv
import io
import json
from typing import Any, Literal

from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace

Format = Literal["csv", "jsonl"]

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001
_LOG = """
    SELECT number, item_id AS id, task, reviewer, decision, reason, final AS adjudication, undoes,
        choice AS answer, is_right AS answer_was_right, seconds,
        strftime(decided_at, '%Y-%m-%dT%H:%M:%SZ') AS decided_at, via
    FROM verdicts LEFT JOIN items ON items.id = item_id LEFT JOIN answers USING (item_id, reviewer)
    ORDER BY number
"""


def verdicts_text(workspace: Workspace, format: Format) -> str:
    with transaction(workspace) as database:
        result = database.execute(_LOG)
        columns, rows = [column[0] for column in result.description], result.fetchall()
    if format == "jsonl":
        return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
    text = io.StringIO()
    csv.writer(text).writerows([columns, *(map(_inert, row) for row in rows)])
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    runs = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if runs else cell
