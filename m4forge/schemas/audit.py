"""What an audit found. Accuracies are shares from 0 to 1."""

import math
from typing import Final, Literal

from m4forge.schemas.base import Model
from m4forge.schemas.drops import DropCount

Verdict = Literal["clean", "leaky", "too_few"]
TOO_FEW: Final = "too_few"
"""Also the name under which a recipe waives that verdict."""
Difficulty = Literal["easy", "medium", "hard"]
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
    lead_bound: float | None = None
    """The largest lead over chance that is not ruled out for a gating probe (one-sided, 95%)."""
    findings: tuple[Finding, ...] = ()
    letters: tuple[Tally, ...] = ()
    answers: tuple[Tally, ...] = ()
    faults: tuple[DropCount, ...] = ()
    """Invalid items, by what is wrong with them."""
    guessable: tuple[str, ...] = ()
    """The ids of the items that the probes were surest of, and right about."""
    repaired: int = 0
    """How many guessable items the build replaced before this audit."""
    further: int = 0
    """With how many other items of its entry it was judged. The findings are then of them all."""
    best_alone: Finding | None = None
    """If there were further items: the gating probe that did best without them."""
    waiver: str | None = None
    """Why it may be released although it is `too_few`."""
    notes: tuple[str, ...] = ()
    """If it is `too_few`, the first says why."""

    @property
    def lead_points(self) -> int | None:
        """Rounded up, so that it is still a bound."""
        return None if self.lead_bound is None else math.ceil(round(100 * self.lead_bound, 2))

    @property
    def doubt(self) -> str | None:
        return self.notes[0] if self.verdict == TOO_FEW and self.notes else None

    @property
    def leaks(self) -> list[Finding]:
        return [one for one in self.findings if one.role == "gate" and one.beats_chance]

    @property
    def blocking(self) -> list[Finding]:
        return [leak for leak in self.leaks if leak.waiver is None]

    @property
    def standing(self) -> Verdict | Literal["waived"]:
        is_waived = not self.blocking if self.verdict == "leaky" else self.waiver
        return "waived" if is_waived else self.verdict

    @property
    def passes(self) -> bool:
        """Whether it may be released."""
        return self.standing in ("clean", "waived") and not self.faults


class AuditReport(Model):
    name: str
    tasks: tuple[TaskAudit, ...]
    notes: tuple[str, ...] = ()
