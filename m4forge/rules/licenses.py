"""Which images a recipe may use, and what their licences mean for a release."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache

from m4forge.schemas.licenses import NO_DERIVATIVES_PATTERN, plain_license
from m4forge.schemas.recipe import LicenseSettings
from m4forge.schemas.record import Item
from m4forge.schemas.report import SourceReport

NO_DERIVATIVES = "its licence forbids the edits that this task makes"

_CONCERNS = {
    NO_DERIVATIVES_PATTERN: (
        "a no-derivatives licence ({}), under which nobody may share an edited copy.",
        'To leave them out, give the recipe `licenses: {deny: "* ND *"}`.',
    ),
    r"\bnc\b|non ?commercial|research (use )?only": (
        "a non-commercial licence ({}).",
        "To leave them out, name it in the recipe's `licenses: {deny: ...}`.",
    ),
    r"^(unknown|unclear)\b": ("no stated licence.", "Give the source a `license`."),
}


@cache
def allows(settings: LicenseSettings, licenses: str) -> bool:
    return all(
        _matches(one, settings.allow) and not _matches(one, settings.deny)
        for one in licenses.split("; ")
    )


def licenses_of(items: Iterable[Item]) -> Counter[tuple[str, str]]:
    return Counter((item.source, item.license) for item in items)


def license_warnings(
    terms: Mapping[tuple[str, str], int], sources: Sequence[SourceReport], cures: bool = True
) -> Iterator[str]:
    """`terms` counts the items by their source and their licences."""
    closed = {source.name for source in sources if not source.redistributable}
    for source in dict.fromkeys(source for source, _ in terms):
        if source in closed:
            yield f"Source {source}: it is not redistributable, so its images cannot be published."
            continue
        for pattern, (concern, cure) in _CONCERNS.items():
            names, count = set[str](), 0
            for (owner, licenses), uses in terms.items():
                found = {
                    one for one in licenses.split("; ") if re.search(pattern, plain_license(one))
                }
                if found and owner == source:
                    names, count = names | found, count + uses
            if count:
                described = concern.format(", ".join(sorted(names)))
                yield (
                    f"Source {source}: {count} items show an image with {described}"
                    + f" {cure}" * cures
                )


def _matches(license: str, patterns: Sequence[str]) -> bool:
    """The spaces around it let `* ND *` find a word at either end."""
    plain = plain_license(license)
    return any(
        fnmatchcase(padded, plain_license(pattern))
        for pattern in patterns
        for padded in (plain, f" {plain}", f"{plain} ", f" {plain} ")
    )
