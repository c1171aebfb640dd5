"""Finds the columns that hold a question's id, text, options, answer and images."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.sources.tables.answers import KINDS
from m4forge.sources.tables.columns import NUMBERED_IMAGE, NUMBERED_OPTION
from m4forge.sources.tables.tabular import Table

# Likeliest first. Case, spaces, hyphens and underscores don't count.
_COMMON_NAMES = {
    "id": "id idx index question_id qid item_id sample_id uid uuid",
    "task": "task sub_task task_name task_type category",
    "question": "question query question_text prompt problem instruction",
    "context": "context hint",
    "options": "options choices answer_choices answer_options option_list choice_list candidates",
    "answer": "answer correct_answer answer_key correct_option gt_answer ground_truth gt "
    "answer_index answer_idx label solution target response output",
    "distractors": "distractors wrong_answers incorrect_answers",
    "images": "images image_list image_paths image_files input_image_path file_names",
    "group": "group_id",
    "twin": "counterpart_id counterpart_idx",
    "split": "split",
}
ROLES = tuple(_COMMON_NAMES)

# Roles that may take several columns, each with a number or a letter in its name.
_SERIES = {
    "options": (NUMBERED_OPTION, r"([a-z])"),
    "distractors": (r"(?:distractor|wronganswer|incorrectanswer)(\d+)",),
    "images": (
        NUMBERED_IMAGE,
        r"(?:image|img)(\d+|[a-h])(?:path|file|filename|url)",
        r"(?:image|img)(?:path|file|filename|url)(\d+)",
    ),
}
_LONE_IMAGE = "image img image_path img_path image_file file_name image_url"


class ImageColumn(NamedTuple):
    content: str
    names: str | None
    """The column with the file names of embedded images."""


@dataclass(frozen=True)
class Roles:
    single: Mapping[str, str]
    """The column of each one-column role that the table has."""
    options: tuple[str, ...]
    distractors: tuple[str, ...]
    images: tuple[ImageColumn, ...]
    index: str | None
    """By this column, VLMEvalKit's rows borrow each other's images."""


def check_roles(mapped: Mapping[str, str]) -> None:
    for role in mapped:
        if role not in ROLES:
            raise InputError(f"--column knows no role '{role}'. {suggest(role, ROLES)}")


def answer_column_and_kind(mapped: Mapping[str, str]) -> tuple[str | None, str | None]:
    """From `answer=COLUMN` or `answer=COLUMN:KIND`."""
    column, colon, kind = mapped.get("answer", "").rpartition(":")
    return (column, kind) if colon and kind in KINDS else (mapped.get("answer"), None)


def expected_columns(mapped: Mapping[str, str]) -> list[str]:
    common = " ".join([*_COMMON_NAMES.values(), _LONE_IMAGE]).split()
    return [*common, *(name for names in mapped.values() for name in re.split("[,:]", names))]


def find_roles(table: Table, mapped: Mapping[str, str]) -> Roles:
    written = {**mapped, "answer": answer_column_and_kind(mapped)[0]}
    given = {role: _given(table, role, one) for role, one in written.items() if one is not None}
    taken = {column for columns in given.values() for column in columns}
    free = table._replace(columns=tuple(one for one in table.columns if one not in taken))
    found = {role: given[role] if role in given else _common(free, role) for role in ROLES}
    if not found["question"]:
        raise missing_role(table, "question")
    if given.get("distractors") and "options" not in given:
        found["options"] = ()
    return Roles(
        single={role: found[role][0] for role in ROLES if role not in _SERIES and found[role]},
        options=found["options"],
        distractors=found["distractors"],
        images=tuple(ImageColumn(one, table.find(f"{one}_path")) for one in found["images"]),
        index=table.find("index"),
    )


def missing_role(table: Table, role: str) -> InputError:
    columns = ", ".join(column[:40] for column in table.columns[:40])
    return InputError(
        f"{table.name} has no {role} column. Name it with --column {role}=COLUMN. "
        f"Its columns: {columns}."
    )


def _given(table: Table, role: str, written: str) -> tuple[str, ...]:
    """Nothing after the = switches a role off."""
    names = written.split(",") if role in _SERIES and not table.find(written) else [written]
    return tuple(table.require(name.strip()) for name in names if name.strip())


def _common(table: Table, role: str) -> tuple[str, ...]:
    if whole := _first_of(table, _COMMON_NAMES[role]):
        return whole
    lone = _first_of(table, _LONE_IMAGE) if role == "images" else ()
    for pattern in _SERIES.get(role, ()):
        series = table.series(pattern)
        if role == "images" and series:
            return (*(lone if min(series) == 2 else ()), *series.values())  # image, image_2
        if len(run := _unbroken_run(series)) > (role == "options"):
            return run
    return lone


def _first_of(table: Table, names: str) -> tuple[str, ...]:
    column = next(filter(None, map(table.find, names.split())), None)
    return (column,) if column else ()


def _unbroken_run(series: Mapping[int, str]) -> tuple[str, ...]:
    """From the first on, so that columns X and Y are not options."""
    start = 0 if 0 in series else 1
    return tuple(one for due, (place, one) in enumerate(series.items(), start) if place == due)
