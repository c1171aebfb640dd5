"""The text on the screen. Data is never read as markup or terminal codes."""

import re
from collections.abc import Iterable

from rich.text import Text

from m4forge.errors import printable
from m4forge.imaging.outlines import colour_of
from m4forge.review.cards import Card, Key
from m4forge.review.leases import Filters
from m4forge.review.log import Status
from m4forge.review.progress import Progress
from m4forge.review.session import MISMATCHES, REASONS
from m4forge.review.terminal.keys import HELP, numbered
from m4forge.schemas.record import LETTERS

HINTS = "z zoom  x flicker  o open  r reject  e edit  s skip  u undo  ? help  q quit"

_BARE_IMAGE_LINE = re.compile(r"^Image \d+: <image>\n", re.MULTILINE)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def heading(reviewer: str, card: Card | None, filters: Filters, progress: Progress | None) -> Text:
    """The most useful first, since a narrow window cuts it off."""
    parts = [card.task if card else ""]
    if progress:
        parts.append(f"{progress.decided} decided, {progress.own} in all")
        if progress.needed is not None:
            parts.append(f"samples need {progress.needed}")
        counts = (f"{count} {status}" for status, count in progress.counts.items() if count)
        parts.append(", ".join(counts))
    only = [filters.task, "flagged" if filters.flagged else None]
    only.append(None if filters.status is Status.PENDING else filters.status)
    if any(only):
        parts.append(f"only {', '.join(filter(None, only))}")
    parts += [reviewer, card.id[:8] if card else ""]
    return plain("  ·  ".join(filter(None, parts)))


def question(card: Card) -> Text:
    lines = [plain(card.context, "dim")] if card.context else []
    # The captions over the images already say this.
    lines.append(plain(_BARE_IMAGE_LINE.sub("", card.question), "bold"))
    for letter, option in zip(LETTERS, card.options, strict=False):
        line = Text.assemble((f" {letter} ", f"bold #000000 on {colour_of(letter)}"), " ")
        line.append(plain(option))
        if card.key and letter == card.key.letter:
            line.append("  ✓ key", "bold green")
        if card.key and letter == card.key.choice:
            line.append("  ← you", "bold")
        lines.append(line)
    return Text("\n").join(lines)


def question_and_key(card: Card) -> Text:
    """In as few lines as may be."""
    key = card.options[LETTERS.index(card.key.letter)] if card.key else ""
    asked = " ".join(_BARE_IMAGE_LINE.sub("", card.question).split())
    return Text.assemble(plain(f"Key: {key}\n", "bold green"), plain(asked))


def dossier(key: Key, evidence: bool = False) -> Text:
    lines = [plain(f"Flagged: {flag}", "yellow") for flag in key.flags]
    for verdict in key.verdicts:
        lines.append(plain(f"{verdict.reviewer}: {verdict.decision} {verdict.reason or ''}"))
    if key.strategy:
        lines.append(plain(f"Made unanswerable by {key.strategy}"))
    lines += [plain(f"Image {n}: {name}", "dim") for n, name in enumerate(key.names, start=1)]
    if evidence:
        lines += [plain(f"{name}: {fact}", "dim") for name, fact in key.evidence.items()]
    return Text("\n").join(lines)


def guidelines(text: str, card: Card | None) -> Text:
    page = Text.assemble(("Guidelines\n", "bold"), plain(text or "The recipe has none."))
    if card and card.key:
        page.append("\n\nThis item\n", "bold").append(dossier(card.key, evidence=True))
    return page


def prompt(card: Card | None) -> Text:
    if card is None:
        return Text("Nothing is left for you here.  f filters  u undo  q quit", "bold")
    if card.said:
        return Text(f"You {card.said}ed this item. s goes on; a new verdict replaces it.", "bold")
    if card.key is None:
        return Text(f"Your answer, A to {LETTERS[len(card.options) - 1]}?", "bold")
    flagged = ("  Flagged: g says why" if card.key.flags else "", "yellow")
    paths = ("  p shows the reasoning" if card.key.paths else "", "cyan")
    if card.key.is_mismatch:
        missed = f"You said {card.key.choice}; the key is {card.key.letter}.  "
        return Text.assemble((missed, "bold yellow"), _menu(MISMATCHES), flagged, paths)
    found = "Right, the" if card.key.choice else "The"
    return Text.assemble(
        (f"{found} key is {card.key.letter}.  ", "bold green"),
        "Enter accepts" + ", as a ruling" * card.key.rules,
        flagged,
        paths,
    )


def reasons(typed: str) -> Text:
    if typed:
        usual = numbered(typed.strip(), REASONS)
        rejects = f"▏ Enter rejects as {usual}" if usual else "▏ Enter rejects"
        return Text.assemble(("Reject: ", "bold red"), plain(typed), rejects)
    return Text.assemble(("Reject: ", "bold red"), _menu(REASONS), "  or type a reason")


def help_page() -> Text:
    return Text("\n").join(Text.assemble((f"{keys:>10}  ", "bold"), does) for keys, does in HELP)


def _menu(choices: Iterable[str]) -> Text:
    return Text("  ").join(
        Text.assemble((f" {number} ", "reverse"), f" {choice}")
        for number, choice in enumerate(choices, start=1)
    )
