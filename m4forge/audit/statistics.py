"""How far an attempt is above chance, and how sure that is.

Questions of one group may stand or fall together, so the sample is shrunk by the design effect:
the variance between groups, over what independent questions would give. It is never enlarged.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv

from m4forge.audit.dataset import AuditDataset
from m4forge.audit.image_features import Floats
from m4forge.audit.probe import Attempt

# Each fold's keys train the models of the others, which up to doubles the variance of their hits.
_CROSS_FITTING_EFFECT = 2
_FITTING_ROUNDS = 20


class Score(NamedTuple):
    accuracy: float
    low: float
    high: float
    ceiling: float
    """A one-sided 95% bound."""
    p_value: float
    """Before any correction."""
    surplus: int
    """How many of its hits must go for the rest to be at chance."""
    excess: float
    """How many standard errors its hits are above chance, before any correction."""


def score(dataset: AuditDataset, attempt: Attempt, odds: Floats | None = None) -> Score:
    """`odds` gives each option's chance of being right, if that is not to be the same for all."""
    hits, kept = attempt.kept[dataset.right], attempt.kept.sum(axis=1)
    credit, chance = hits / kept, dataset.chances
    accuracy = float(credit.mean())
    size = len(dataset) / _design_effect(dataset, credit - chance, chance)
    bounds = accuracy, *clopper_pearson(accuracy, size), _at_most(accuracy, size, 0.95)

    # The test is on how often the right option is kept, where any was ruled out.
    narrowed = kept < dataset.offered.sum(axis=1)
    shares = kept * chance if odds is None else (attempt.kept * odds).sum(axis=1)
    expected = np.where(narrowed, shares, 1)
    if not (won := int(hits[narrowed].sum())):
        return Score(*bounds, 1, 0, 0)
    tried, rate = int(narrowed.sum()), float(expected[narrowed].mean())
    effect = _design_effect(dataset, hits - expected, expected)
    effect *= 1 if attempt.scores is None else _CROSS_FITTING_EFFECT
    tail = betainc(won / effect, (tried - won) / effect + 1, rate)
    surplus = won - tried * rate
    return Score(
        *bounds,
        float(tail),
        max(0, round(surplus / (1 - rate))),
        surplus / (tried * rate * (1 - rate)) ** 0.5,
    )


def base_rates(dataset: AuditDataset) -> Floats:
    """Odds under which each letter and recurring answer is right as often as it really is."""
    odds = dataset.offered * dataset.chances[:, None]
    for place in [*dataset.letters.values(), *dataset.recurring.values()] * _FITTING_ROUNDS:
        odds = np.where(
            place, odds * (place[dataset.right].sum() + 0.5) / (odds[place].sum() + 0.5), odds
        )
        odds /= odds.sum(axis=1, keepdims=True)
    return odds


def clopper_pearson(share: float, size: float) -> tuple[float, float]:
    """The 95% interval of a share of so many independent trials."""
    return 1 - _at_most(1 - share, size, 0.975), _at_most(share, size, 0.975)


def _at_most(share: float, size: float, confidence: float) -> float:
    """Clopper and Pearson's upper bound."""
    return float(betaincinv(share * size + 1, (1 - share) * size, confidence)) if share < 1 else 1


def _design_effect(dataset: AuditDataset, residuals: Floats, expected: Floats) -> float:
    variances = expected * (1 - expected)
    sums, weights = np.bincount(dataset.groups, residuals), np.bincount(dataset.groups, variances)
    if (count := np.count_nonzero(weights)) < 2:
        return 1
    between = np.square(sums - weights * sums.sum() / weights.sum()).sum() * count / (count - 1)
    return max(1, float(between / weights.sum()))
