"""Licences are free text. This reads what they say of edits."""

import re
from functools import cache

NO_DERIVATIVES_PATTERN = r"\bnd\b|no ?deriv"


def plain_license(text: str) -> str:
    return " ".join(re.split(r"[\s_-]+", text.strip().casefold()))


@cache
def forbids_edits(license: str) -> bool:
    return bool(re.search(NO_DERIVATIVES_PATTERN, plain_license(license)))
