"""Rules of thumb, such as "the largest box", and the cross-validated choice of the best one.

A single rule finds a weak cue that a model would lose among the others, and it names the cue.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from m4forge.audit.dataset import FOLDS, AuditDataset, Bools
from m4forge.audit.features import Features, quoted
from m4forge.audit.image_features import Floats
from m4forge.audit.probe import Attempt

Rule = tuple[str, Bools]
"""Its description, and the options that it keeps."""


def best_rule(dataset: AuditDataset, rules: Iterable[Rule]) -> Iterator[Attempt]:
    """Answers each fold by the rule that is furthest above chance on the other folds."""
    distinct: dict[bytes, Rule] = {}
    for how, picked in rules:
        kept = picked & dataset.offered
        kept |= dataset.offered & ~kept.any(axis=1, keepdims=True)
        if not np.array_equal(kept, dataset.offered):
            distinct.setdefault(kept.tobytes(), (how, kept))
    if not distinct:
        return
    hows, masks = zip(*distinct.values(), strict=True)
    winners = np.argmax([_merit(dataset, kept) for kept in masks], axis=0)
    kept = dataset.offered.copy()
    for fold, winner in enumerate(winners):
        kept[dataset.folds == fold] = masks[winner][dataset.folds == fold]
    [(usual, _)] = Counter(winners[dataset.folds].tolist()).most_common(1)
    yield Attempt(hows[usual], kept, tries=len(masks))


def rules_from(dataset: AuditDataset, features: Features) -> Iterator[Rule]:
    for label, values in features.amounts.items():
        yield from _by_rank(label, values)
    for trait, has in features.common_traits(dataset).items():
        yield from either_way(f"an option that {trait}", has)
    answers = {quoted(text): place for text, place in dataset.recurring.items()} | dataset.letters
    for condition, holds, fails in _conditions(features):
        for when, pick, avoid in (("just when", holds, fails), ("except when", fails, holds)):
            for answer, place in answers.items():
                kept = (pick[:, None] & place) | (avoid[:, None] & ~place)
                yield f"answering {answer} {when} {condition}", kept


def either_way(what: str, picked: Bools) -> Iterator[Rule]:
    """A cue that is right too seldom is a leak too, as it rules an option out."""
    yield what, picked
    yield f"anything but {what}", ~picked


def extreme(values: Floats) -> Bools:
    """The largest in each row, with its ties."""
    return np.asarray(values == np.fmax.reduce(values, axis=1, keepdims=True))


def _by_rank(label: str, values: Floats) -> Iterator[Rule]:
    ends = []
    for superlative, signed in (("largest", values), ("smallest", -values)):
        ends.append(extreme(signed))
        runner_up = extreme(np.where(ends[-1], np.nan, signed))
        yield from either_way(f"the option with the {superlative} {label}", ends[-1])
        yield f"the option with the second {superlative} {label}", runner_up
    yield from either_way(f"an option at either extreme of {label}", ends[0] | ends[1])


def _conditions(features: Features) -> Iterator[tuple[str, Bools, Bools]]:
    for condition, holds in features.conditions.items():
        yield condition, holds, ~holds
    for label, values in features.facts.items():
        known = values[~np.isnan(values)]
        if len(levels := np.unique(known)) > 1:
            middle = min(np.quantile(known, 0.5, method="lower"), levels[-2])
            yield f"{label} is above {round(middle, 2):g}", values > middle, values <= middle


def _merit(dataset: AuditDataset, kept: Bools) -> Floats:
    """For each fold, by how many standard errors the rule beats chance outside it."""
    expected = kept.sum(axis=1) * dataset.chances
    excess = np.bincount(dataset.folds, kept[dataset.right] - expected, FOLDS)
    variance = np.bincount(dataset.folds, expected * (1 - expected), FOLDS)
    merit = (excess.sum() - excess) / np.sqrt(np.abs(variance.sum() - variance) + 1)
    return np.asarray(merit.round(9), float)
