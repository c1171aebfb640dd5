"""What an audit found. Accuracies are shares from 0 to 1."""

from typing import Literal

from m4forge.schemas.base import Model
from m4forge.schemas.drops import DropCount

Verdict = Literal["clean", "leaky", "too_few"]
Role = Literal["gate", "measure", "baseline"]


class Finding(Model):
    """How one probe did on one task."""

    probe: str
    role: Role
    """A `gate` decides the verdict. A `measure` cheats too, but in a way that the task does not
    claim to prevent. A `baseline` compares the images by simple means, to show the difficulty."""
    accuracy: float
    low: float
    high: float
    """With `low`, a 95% interval."""
    p_value: float
    """Corrected for everything that was tried on all tasks."""
    beats_chance: bool
    echo: bool = False
    """It beats chance only as some letter or answer is right too often."""
    cue: str
    """What the probe went by, as a sentence without its full stop."""
    waiver: str | None = None
    """Why the recipe accepts this leak."""

    @property
    def blocks(self) -> bool:
        return self.role == "gate" and self.beats_chance and self.waiver is None


class Tally(Model):
    """How often a letter, or a recurring option, is right."""

    label: str
    shown: int
    right: int
    expected: float
    """How often chance would make it right."""


class TaskAudit(Model):
    task: str
    n: int
    groups: int
    chance: float
    verdict: Verdict
    best: Finding | None
    """The gating probe that did best; None only if no item could be audited."""
    findings: tuple[Finding, ...] = ()
    letters: tuple[Tally, ...] = ()
    answers: tuple[Tally, ...] = ()
    faults: tuple[DropCount, ...] = ()
    """Unsound items, by what is wrong with them."""
    guessable: tuple[str, ...] = ()
    """The ids of the items that the probes were surest of, and right about."""
    repaired: int = 0
    """How many guessable items the build replaced before this audit."""
    notes: tuple[str, ...] = ()

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]

    @property
    def standing(self) -> Verdict | Literal["waived"]:
        return "waived" if self.verdict == "leaky" and not self.blocking else self.verdict


class AuditReport(Model):
    name: str
    tasks: tuple[TaskAudit, ...]
    notes: tuple[str, ...] = ()
