import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from m4forge.exports.format import FORMATS, Format, Selection
from m4forge.exports.images_first import after_images
from m4forge.rules.options import order_fault, rotations
from m4forge.schemas.base import digest
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.record import LETTERS
from m4forge.schemas.row import Row

_Line = Mapping[str, object]

# Above 1 GiB it swaps a table for a copy in which it finds neither images nor rotations.
_MOST_BYTES = 1_000_000_000
_ROTATION_STEP = 1_000_000
_LONGEST_NAME = 60
# In any case, these change how it scores a dataset. The other such words have capitals.
_RESERVED_START = re.compile(r"(?=circular|mmbench|ccbench|mmcr|openended)(.)")
_NOT_TEXT_TO_PANDAS = re.compile(
    r"[ \t-\r]*([-+]?(\d+\.?\d*|\.\d+)(e[ \t-\r]*[-+]?\d+)?|[-+]?(inf|infinity|nan)|true|false)"
    r"[ \t-\r]*|(?-i:None|NA|N/A|n/a|NULL|null|<NA>|#NA|#N/A|#N/A N/A|-?1\.#IND|-?1\.#QNAN)",
    re.IGNORECASE | re.ASCII,
)
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"


@FORMATS.register("vlmevalkit")
class VLMEvalKit(Format):
    """VLMEvalKit's TSV for custom multiple choice, plain and circular."""

    def objection(self, row: Row, manifest: Manifest) -> str | None:
        if len(row.item.options) == len(LETTERS):
            return "has an option Z, which stands for an unreadable reply"
        fault = order_fault(row.item.options)
        return fault and f"cannot be rotated: {fault}"

    def write(self, selection: Selection, folder: Path) -> str:
        letters = LETTERS[: max(len(row.item.options) for row in selection.rows)]
        # It never replaces an image that it has unpacked, so other pixels need other paths.
        images = [(selection.names_of(r), [p.file for p in r.item.images]) for r in selection.rows]
        under = digest(images)[:12]
        parts: list[_Part] = []
        for index, row in enumerate(selection.rows, start=1):
            lines = _rotations(selection, row, letters, index, _image_cells(selection, row, under))
            circular = _tabbed([*line.values(), index] for line in lines)
            if not parts or parts[-1].circular.stat().st_size + len(circular) > _MOST_BYTES:
                parts.append(_Part(folder / f"{index}.plain", folder / f"{index}.circular"))
                parts[-1].append(_tabbed([lines[0]]), _tabbed([[*lines[0], "g_index"]]))
            parts[-1].append(_tabbed([lines[0].values()]), circular)
        name = _dataset_name(selection)
        names = [f"{name}_part{n + 1}" for n in range(len(parts))] if len(parts) > 1 else [name]
        for part, name in zip(parts, names, strict=True):
            part.plain.rename(folder / f"{name}.tsv")
            part.circular.rename(folder / f"{name}_circular.tsv")
        return _usage(names)


class _Part(NamedTuple):
    """Two tables of the same items."""

    plain: Path
    circular: Path

    def append(self, plain: bytes, circular: bytes) -> None:
        for path, text in ((self.plain, plain), (self.circular, circular)):
            with path.open("ab") as file:
                file.write(text)


def _rotations(
    selection: Selection, row: Row, letters: str, index: int, images: _Line
) -> list[_Line]:
    """The first is for the plain table too. The others take its images by its index."""
    item, step = row.item, max(_ROTATION_STEP, len(selection.rows))
    wording = after_images(selection.wording(row), len(item.images))
    options = list(map(_kept_as_text, wording.options))
    return [
        {
            "index": index + turn * step,
            "id": item.id,
            "hint": _kept_as_text(wording.context),
            "question": _kept_as_text(wording.question),
            **dict(zip_longest(letters, (options[at] for at in order), fillvalue="")),
            "answer": LETTERS[order.index(LETTERS.index(item.letter))],
            "category": _kept_as_text(item.task),
            "split": item.split,
            "group_id": item.group_id,
            "counterpart_id": item.counterpart_id or "",
            "image_path": images["image_path"],
            "image": index if turn else images["image"],
        }
        for turn, order in enumerate(rotations(item.options))
    ]


def _image_cells(selection: Selection, row: Row, under: str) -> _Line:
    """It saves each image anew by its suffix, so only `.png` keeps the pixels."""
    paths = [f"{under}/{PurePosixPath(n).with_suffix('.png')}" for n in selection.names_of(row)]
    files = [base64.b64encode(file).decode() for file in selection.files_of(row)]
    # It reads both cells as Python, which would not join JSON's surrogate pairs.
    return {"image_path": json.dumps(paths, ensure_ascii=False), "image": json.dumps(files)}


def _kept_as_text(text: str) -> str:
    """Quotes don't stop pandas from reading `None` as missing and `01` as 1. This space does."""
    return text + _NO_BREAK_SPACE if _NOT_TEXT_TO_PANDAS.fullmatch(text) else text


def _tabbed(lines: Iterable[Iterable[object]]) -> bytes:
    def quoted(cell: object) -> str:
        return '"' + str(cell).replace('"', '""') + '"'

    return "".join("\t".join(map(quoted, cells)) + "\n" for cells in lines).encode()


def _dataset_name(selection: Selection) -> str:
    """No name of its own ends in a naming, so no download takes the table's place."""
    manifest = selection.manifest
    dialect = "" if selection.dialect == "pixels" else selection.dialect
    words = f"{manifest.name[:_LONGEST_NAME]} {manifest.version} {dialect} {selection.naming}"
    return _RESERVED_START.sub(r"\1_", "_".join(re.findall(r"[a-z0-9]+", words.lower())))


def _usage(names: Sequence[str]) -> str:
    commands = "\n".join(
        f"python run.py --data {' '.join(name + kind for name in names)} --model MODEL "
        "--judge exact_matching"
        for kind in ("", "_circular")
    )
    parts = (
        " The items are in several parts, as VLMEvalKit mishandles a table above 1 GB. Weigh their "
        "scores by their numbers of items."
    )
    return (
        "Copy the TSV files into `$LMUData` under the names that they have, and run in a checkout "
        f"of VLMEvalKit:\n\n```sh\n{commands}\n```\n\nThe second asks each item once for every "
        "rotation of its options, and counts it only if all replies are right. `category` is the "
        f"task.{parts * (len(names) > 1)}\n\nThese tables are not for a spreadsheet, which would "
        "run a cell such as `=1+1`. VLMEvalKit would show the model any mark that prevents that."
    )
