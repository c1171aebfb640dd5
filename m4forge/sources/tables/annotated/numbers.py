"""Numbers as people type them: with decimal commas, in lists, or as a clock shows them."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any, Literal

from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import cell_text

Decimal = Literal["auto", "point", "comma"]

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark} ']\d{{3}})+") for mark in ".,"}
_CLOCK = re.compile(r"(?:([0-9]{1,4}):)?([0-9]{1,4}):([0-5][0-9](?:[.,][0-9]+)?)")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*")
# A comma between two digits is left in: it may be a decimal mark.
_BETWEEN = re.compile(r"(?:[\s;|()\[\]]|(?<!\d),|,(?!\d))+")


@dataclass(frozen=True)
class Numbers:
    decimal: Decimal

    def one(self, cell: Any, field: str) -> float:
        text = _normal(cell_text(cell) or "")
        if isinstance(cell, str):
            text = self._with_a_point(text, field)
        if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
            shown = f"'{str(cell)[:40]}'" if text else "a blank"
            raise Unusable(f"malformed {field}", f"{shown} is no number; write one such as 2.5")
        return number

    def seconds(self, cell: Any, field: str) -> float:
        if isinstance(cell, str) and _TIMESTAMP.fullmatch(cell.strip()):
            try:
                cell = datetime.fromisoformat(cell.strip())
            except ValueError as error:
                raise Unusable(f"malformed {field}", f"{cell}: {error}") from error
        if isinstance(cell, datetime):
            return cell.replace(tzinfo=cell.tzinfo or UTC).timestamp()
        if isinstance(cell, timedelta):
            return cell.total_seconds()
        if isinstance(cell, str | time) and (clock := _CLOCK.fullmatch(str(cell).strip())):
            hours, minutes, rest = clock.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
        return self.one(cell, field)

    def several(self, cell: Any, field: str, counts: Collection[int], wanted: str) -> list[float]:
        return [self.one(word, field) for word in self.words(cell, field, counts, wanted)]

    def words(self, cell: Any, field: str, counts: Collection[int], wanted: str) -> list[Any]:
        """The cell's numbers, still as written. How many there must be settles what "1,5" is."""
        listed = unpacked(cell)
        readings = [] if isinstance(listed, str) else [list(_flat(listed))]
        if isinstance(cell, str):
            words = [word for word in _BETWEEN.split(_normal(cell)) if word]
            apart = [piece for word in words for piece in word.split(",")]
            readings += [apart, words] if self.decimal == "point" else [words]
            readings += [apart] if self.decimal == "auto" else []
        for reading in readings:
            if len(reading) in counts:
                return reading
        raise Unusable(f"malformed {field}", f"'{str(cell)[:40]}' should be {wanted}")

    def _with_a_point(self, text: str, field: str) -> str:
        both = "," in text and "." in text
        if self.decimal == "auto" and not both and "," in text and _THOUSANDS[","].fullmatch(text):
            raise Unusable(
                f"malformed {field}", f"{text} is unclear; set `decimal` to comma or point"
            )
        by_comma = text.rfind(",") > text.rfind(".")
        if self.decimal != "auto":
            by_comma = self.decimal == "comma"
        mark, grouping = ",." if by_comma else ".,"
        whole, marked, fraction = text.partition(mark)
        if _THOUSANDS[grouping].fullmatch(whole):
            whole = re.sub("[., ']", "", whole)
        return f"{whole}.{fraction}" if marked else whole


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")


def _flat(cell: Any) -> Iterator[Any]:
    if isinstance(cell, list | tuple):
        for one in cell:
            yield from _flat(one)
    else:
        yield cell
