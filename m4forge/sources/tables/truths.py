"""The words in which people and spreadsheets say yes or no."""

from typing import Any

from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.tabular import cell_id


def _meanings(yes: str, no: str) -> dict[str, bool]:
    return dict.fromkeys(yes.split(), True) | dict.fromkeys(no.split(), False)


# Spreadsheets write TRUE and FALSE in their user's language.
_PLAIN = _meanings(
    "true yes t y 1 wahr ja vrai oui verdadero verdadeiro sí si sim vero waar",
    "false no f n 0 falsch nein faux non falso não onwaar nee",
)

WORDS = {
    "sketch": _meanings("sketch sketches drawing drawings", "photo photos image images"),
    "forged": _meanings(
        "forged fake fakes tampered manipulated edited generated synthetic ai",
        "real original originals authentic genuine pristine",
    ),
}
"""For the fields whose two sides have names, as folders do."""


def truth_in(cell: Any, field: str) -> bool | None:
    """None if the cell is blank."""
    text = cell_id(cell)
    if text is None:
        return None
    truth = (_PLAIN | WORDS.get(field, {})).get(text.casefold())
    if truth is None:
        raise Unusable(f"malformed {field}", f"'{text[:40]}' is unclear; write true or false")
    return truth
