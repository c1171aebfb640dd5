"""Sums up a probe's attempts on one task."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from m4forge.audit.dataset import AuditDataset
from m4forge.audit.probe import Attempt
from m4forge.audit.statistics import Score, base_rates, score
from m4forge.schemas.audit import Finding, Role

FALSE_ALARM_RATE = 0.05
"""Of a whole audit, over all its tasks and probes."""
_SHARE_OF_RULES = 0.75


class Trial(NamedTuple):
    attempt: Attempt
    score: Score


class Correction(NamedTuple):
    """Bonferroni's, weighted: an equal share for each attempt would starve those of many rules."""

    tasks: int = 1
    rules: int = 1
    """How many the attempts that choose a rule had to choose from, in all."""
    singles: int = 1
    """How many other attempts there are."""

    @classmethod
    def over(cls, tasks: int, trials: Sequence[Trial], later: int) -> "Correction":
        tries = [trial.attempt.tries for trial in trials]
        return cls(tasks, sum(count for count in tries if count > 1), tries.count(1) + later)

    def p_value(self, attempt: Attempt, result: Score) -> float:
        if attempt.tries > 1:
            return result.p_value * self.tasks * max(self.rules, attempt.tries) / _SHARE_OF_RULES
        return result.p_value * self.tasks * self.singles / (1 - _SHARE_OF_RULES)

    def passes(self, attempt: Attempt, result: Score) -> bool:
        return self.p_value(attempt, result) < FALSE_ALARM_RATE


def finding_of(probe: str, role: Role, trials: Sequence[Trial], correction: Correction) -> Finding:
    """The most accurate attempt. If that is a model, the best plain rule is named too."""
    leaks = [trial for trial in trials if correction.passes(*trial)]
    ranked = sorted(leaks or trials, key=lambda trial: -trial.score.accuracy)
    best = ranked[0]
    rule = next((t for t in ranked if leaks and t.attempt.scores is None), best)
    told = [rule] if rule.score.accuracy > best.score.accuracy - 0.01 else [rule, best]
    return Finding(
        probe=probe,
        role=role,
        accuracy=round(best.score.accuracy, 4),
        low=round(best.score.low, 4),
        high=round(best.score.high, 4),
        p_value=float(f"{min(1, *starmap(correction.p_value, trials)):.2g}"),
        beats_chance=bool(leaks),
        cue="; ".join(f"{t.attempt.how} is right {t.score.accuracy:.0%} of the time" for t in told),
    )


def with_echo(
    finding: Finding, dataset: AuditDataset, trials: Sequence[Trial], correction: Correction
) -> Finding:
    """When one answer is right too often, every probe learns that, whatever it looks at."""
    rates = base_rates(dataset)
    if not finding.beats_chance or any(
        correction.passes(attempt, score(dataset, attempt, rates)) for attempt, _ in trials
    ):
        return finding
    cue = f"it is right {finding.accuracy:.0%} of the time, but only as the answers are uneven"
    return finding.model_copy(update={"echo": True, "cue": cue})


def best_of(findings: Sequence[Finding]) -> Finding:
    gates = (finding for finding in findings if finding.role == "gate")
    return max(gates, key=lambda f: (f.beats_chance, not f.echo, f.accuracy))
