"""Sums up a probe's attempts on one task."""

from collections.abc import Sequence
from typing import NamedTuple

from m4forge.audit.exam import Exam
from m4forge.audit.solver import Attempt
from m4forge.audit.statistics import Score, base_rates, score
from m4forge.schemas.audit import Finding, Role

FALSE_ALARM_RATE = 0.05
"""Of a whole audit, over all its tasks and probes."""


class Trial(NamedTuple):
    attempt: Attempt
    score: Score


def finding_of(
    probe: str, role: Role, trials: Sequence[Trial], correction: int, waiver: str | None
) -> Finding:
    """The most accurate attempt. If that is a model, the best plain rule is named too."""
    leaks = [trial for trial in trials if _is_significant(trial.score, correction)]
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
        p_value=float(f"{min(1, correction * min(t.score.p_value for t in trials)):.2g}"),
        beats_chance=bool(leaks),
        cue="; ".join(f"{t.attempt.how} is right {t.score.accuracy:.0%} of the time" for t in told),
        waiver=waiver if role == "gate" else None,
    )


def with_echo(finding: Finding, exam: Exam, trials: Sequence[Trial], correction: int) -> Finding:
    """When one answer is right too often, every probe learns that, whatever it looks at."""
    rates = base_rates(exam)
    if not finding.beats_chance or any(
        _is_significant(score(exam, trial.attempt, rates), correction) for trial in trials
    ):
        return finding
    cue = f"it is right {finding.accuracy:.0%} of the time, but only as the answers are uneven"
    return finding.model_copy(update={"echo": True, "cue": cue})


def _is_significant(result: Score, correction: int) -> bool:
    return result.p_value * correction < FALSE_ALARM_RATE
