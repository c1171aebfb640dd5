"""What the keys mean."""

from m4forge.schemas.record import LETTERS

HELP = (
    ("1-9, 0", "answer A to J; so do a-d and the capitals A-Z"),
    ("Enter, y", "accept"),
    ("r", "reject; then type a reason or its number, and Enter"),
    ("1, 2, 3", "after missing the key: my slip, wrong key, ambiguous"),
    ("e", "edit"),
    ("p", "read and correct the reasoning paths"),
    ("n", "write a new item on these images"),
    ("s", "skip"),
    ("u", "undo your last step"),
    ("Backspace", "go back, and withdraw nothing"),
    ("f", "filters"),
    ("z", "zoom; Left and Right step through the close-ups"),
    ("x", "flicker between the images"),
    ("o", "open the images at full size"),
    ("g", "guidelines, and all that is known of an answered item"),
    ("Up, Down", "scroll long text"),
    ("Esc", "cancel"),
    ("?", "help"),
    ("q", "quit"),
)

_ANSWERS = (
    dict(zip("1234567890", LETTERS, strict=False))
    | dict(zip("abcd", LETTERS, strict=False))
    | {letter: letter for letter in LETTERS}
)


def letter_of(key: str) -> str | None:
    return _ANSWERS.get(key)


def numbered(key: str, choices: tuple[str, ...]) -> str | None:
    return {str(number): choice for number, choice in enumerate(choices, start=1)}.get(key)
