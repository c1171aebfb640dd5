"""Intervals and tests for items that come in groups, which may stand or fall together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from m4forge.audit.statistics import clopper_pearson


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None
    """With `low`, a 95% interval. A single group gives none."""


def share(values: Sequence[float], groups: Sequence[str], strata: Sequence[str] = ()) -> Estimate:
    """The mean of values from 0 to 1, or the mean of their strata's means.

    Korn and Graubard's interval: Clopper and Pearson's, for as many independent items as would be
    just as informative, and for fewer still if the groups are few.
    """
    mean, variance, weights, count = _moments(values, groups, strata)
    if count < 2:
        return Estimate(mean, None, None)
    size = 1 / np.square(weights).sum()
    if variance > 0:
        size = min(size, mean * (1 - mean) / variance)
    size *= (stdtrit(len(values) - 1, 0.975) / stdtrit(count - 1, 0.975)) ** 2
    return Estimate(mean, *clopper_pearson(mean, size))


def difference(gaps: Sequence[float], groups: Sequence[str]) -> Estimate:
    """The mean of paired differences, with a t interval over the groups."""
    mean, variance, _, count = _moments(gaps, groups, ())
    if count < 2:
        return Estimate(mean, None, None)
    # No less than if one item had gone the other way, or equal runs would look certainly equal.
    reach = float(stdtrit(count - 1, 0.975)) * max(variance**0.5, 1 / len(gaps))
    return Estimate(mean, max(-1, mean - reach), min(1, mean + reach))


def p_value(gaps: Sequence[float], groups: Sequence[str]) -> float:
    """Two-sided and exact: how often swapping the models in whole groups gives so large a gap.

    With an item a group, this is McNemar's test. Gaps are whole or half numbers.
    """
    sums = np.rint(2 * np.bincount(_numbered(groups), gaps)).astype(int)
    sums //= max(1, np.gcd.reduce(sums))
    chances = np.ones(1)
    for size in np.abs(sums[sums != 0]):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    totals = 2 * np.arange(len(chances)) - (len(chances) - 1)
    return min(1.0, float(chances[np.abs(totals) >= abs(sums.sum())].sum()))


def _moments(
    values: Sequence[float], groups: Sequence[str], strata: Sequence[str]
) -> tuple[float, float, NDArray[np.float64], int]:
    """The mean, its variance, each item's weight in it, and the number of groups."""
    given, layers = np.asarray(values, float), _numbered(strata or [""] * len(values))
    sizes = np.bincount(layers)
    means, weights = np.bincount(layers, given) / sizes, 1 / (len(sizes) * sizes[layers])
    sums = np.bincount(_numbered(groups), weights * (given - means[layers]))
    variance = np.square(sums).sum() * len(sums) / max(1, len(sums) - 1)
    return float(means.mean()), float(variance), weights, len(sums)


def _numbered(names: Sequence[str]) -> NDArray[np.intp]:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return np.array([numbers[name] for name in names], np.intp)
