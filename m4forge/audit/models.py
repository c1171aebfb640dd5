"""Fitted models, for cues that only show in combination. All score each option on its own."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from m4forge.audit.dataset import AuditDataset, Bools
from m4forge.audit.features import Features
from m4forge.audit.image_features import Floats
from m4forge.audit.probe import Attempt
from m4forge.audit.thumb_rules import best_rule, extreme, rules_from
from m4forge.perception.results import Vectors

# With fewer questions a model learns nothing that a single rule would not.
_FEWEST_QUESTIONS = 100
_TREES = 30
_MOST_ROWS_A_TREE = 12_000
# Right options are what a tree is short of, so each takes all of those and a sample of the rest.
_RIVALS_A_TREE = 3
_RIDGE_PENALTY = 8.0
_RANK_WEIGHT = 0.2
_VECTOR_PENALTY, _COMPONENTS = 2.0, 24


def all_learners(dataset: AuditDataset, features: Features, subject: str) -> Iterator[Attempt]:
    yield from best_rule(dataset, rules_from(dataset, features))
    yield from forest(dataset, features, subject)
    yield from lookup(dataset, features, subject)


def forest(dataset: AuditDataset, features: Features, subject: str) -> Iterator[Attempt]:
    """Extremely randomised trees over the numbers and the commonest traits and tags."""
    if len(dataset) < _FEWEST_QUESTIONS or not (
        columns := _distinct(dataset, _columns(dataset, features))
    ):
        return
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    feature_count = len(columns)
    columns += _distinct(dataset, [*dataset.recurring.items(), *dataset.letters.items()])
    labels = [label for label, _ in columns]
    # A tree reads a column at a time.
    table, reliance = np.array([values for _, values in columns]).T, np.zeros(len(labels))
    del columns

    def predict(learned: Bools, targets: Floats) -> Floats:
        # ExtraTreesRegressor spends longer on cloning and checking than these trees take to grow.
        random, questions = np.random.RandomState(0), int((targets > 0).sum())
        rivals = len(targets) / questions - 1
        offered = min(len(targets), questions * (1 + _RIVALS_A_TREE))
        count = min(offered, _MOST_ROWS_A_TREE)
        share = count / offered
        tree = ExtraTreeRegressor(
            min_samples_leaf=max(3, round(count**0.5 / 8)),
            max_features=min(len(labels), round(2 * len(labels) ** 0.5)),
            random_state=random,
        )
        rows, held = table.T.compress(learned, axis=1).T, table[~learned]
        total = np.zeros(len(held))
        for _ in range(_TREES):
            chosen = (random.permutation(len(targets)) < share * len(targets)).astype(float)
            if rivals > _RIVALS_A_TREE:
                kept = random.random_sample(len(targets)) < _RIVALS_A_TREE / rivals
                chosen *= np.where(targets > 0, 1, kept * rivals / _RIVALS_A_TREE)
            tree.fit(rows, targets, chosen, check_input=False)
            total += tree.predict(held, check_input=False)
            reliance[:] += tree.tree_.compute_feature_importances()
        return total / _TREES

    with config_context(skip_parameter_validation=True):
        scores = _held_out_scores(dataset, predict)
    favourite = labels[reliance[:feature_count].argmax()]
    yield _attempt(f"a forest over {subject} (chiefly {favourite})", scores)


def lookup(dataset: AuditDataset, features: Features, subject: str) -> Iterator[Attempt]:
    """A ridge regression on ranks, traits, and each tag paired with the letter and the text."""
    if len(dataset) < _FEWEST_QUESTIONS:
        return
    from sklearn.linear_model import Ridge

    counts = Counter(tag for tags in features.tags for tag in set(tags))
    shown = Counter(option for question in dataset.questions for option in question.options)
    identities = _indicators(
        [letter, *[option] * (shown[option] > 1)]
        for question in dataset.questions
        for letter, option in enumerate(question.options)
    )
    tags = _indicators([t for t in own if 1 < counts[t] < len(dataset)] for own in features.tags)
    traits = _indicators(own for options in features.traits for own in options)
    parts = [traits] * bool(traits.nnz)
    if tags.nnz:
        parts.append(_paired(_merged(tags)[np.nonzero(dataset.offered)[0]], identities))
    ranks = [np.nan_to_num(_ranks(values))[dataset.offered] for values in features.amounts.values()]
    if any(map(np.any, ranks)):
        parts.append(sparse.csr_array(_RANK_WEIGHT * np.column_stack(ranks)))
    if parts:
        table = sparse.hstack(parts, format="csr")
        ridge = Ridge(_RIDGE_PENALTY, fit_intercept=False, solver="lsqr")
        scores = _held_out_scores(
            dataset, lambda rows, y: ridge.fit(table[rows], y).predict(table[~rows])
        )
        yield _attempt(f"a linear model of {subject}", scores)


def linear_probe(
    dataset: AuditDataset, of_options: Vectors, of_questions: Vectors | None, subject: str
) -> Iterator[Attempt]:
    """A ridge regression on each option's vector, and on the question's paired with each answer.

    A vector is NaN where there is none.
    """
    if len(dataset) < _FEWEST_QUESTIONS:
        return
    from sklearn.linear_model import Ridge

    parts = [_centred(of_options, axis=1)[dataset.offered]]
    if of_questions is not None:
        centred = _centred(of_questions, axis=0)
        main = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:]
        rows = main[np.nonzero(dataset.offered)[0]]
        answers = (*dataset.recurring.values(), *dataset.letters.values())
        parts += [rows * place[dataset.offered][:, None] for place in answers]
    table = np.hstack(parts)
    # Rounding errors alone are no cue.
    if (table := table[:, np.abs(table).max(axis=0) > 1e-4]).size:
        ridge = Ridge(_VECTOR_PENALTY, fit_intercept=False)
        scores = _held_out_scores(
            dataset, lambda rows, y: ridge.fit(table[rows], y).predict(table[~rows]).round(5)
        )
        yield _attempt(f"a linear probe on {subject}", scores)


def _centred(vectors: Vectors, axis: int) -> Vectors:
    counts = np.maximum(1, np.isfinite(vectors).sum(axis, keepdims=True, dtype=np.float32))
    return np.asarray(np.nan_to_num(vectors - np.nansum(vectors, axis, keepdims=True) / counts))


def _indicators(rows: Iterable[Iterable[Hashable]]) -> Any:
    """A sparse table with a column for each label."""
    columns: dict[Hashable, int] = {}
    indices, ends = array("i"), array("i", [0])
    for row in rows:
        indices.extend(sorted({columns.setdefault(one, len(columns)) for one in row}))
        ends.append(len(indices))
    return sparse.csr_array((np.ones(len(indices)), indices, ends), (len(ends) - 1, len(columns)))


def _merged(table: Any) -> Any:
    """Without repeated columns, such as the words of one wording. To a ridge regression, k equal
    columns are one that is the root of k times as large."""
    by_column, firsts = table.tocsc(), dict[bytes, int]()
    alike = np.split(by_column.indices, by_column.indptr[1:-1])
    counts = Counter(firsts.setdefault(rows.tobytes(), at) for at, rows in enumerate(alike))
    return sparse.csr_array(by_column[:, list(counts)] * np.sqrt(list(counts.values())))


def _paired(one: Any, other: Any) -> Any:
    """A column for each two labels, one of either table, that some row has together."""
    one = one.tocoo()
    rows, labels = one.coords
    entries, partners = other[rows].nonzero()
    codes = labels[entries].astype(np.int64) * other.shape[1] + partners
    pairs = np.unique(codes)
    cells = one.data[entries], (rows[entries], np.searchsorted(pairs, codes).astype(np.int32))
    return sparse.csr_array(cells, (one.shape[0], len(pairs)))


def _held_out_scores(dataset: AuditDataset, predict: Callable[[Bools, Floats], Floats]) -> Floats:
    """`predict` learns from some of the offered options and scores the others.

    Their targets are centred on chance.
    """
    targets = (dataset.right - dataset.chances[:, None])[dataset.offered]
    folds = np.repeat(dataset.folds, dataset.offered.sum(axis=1))
    scores = np.zeros(len(targets))
    for fold in np.unique(folds):
        held = folds == fold
        scores[held] = predict(~held, targets[~held])
    return dataset.padded([scores.round(9)])


def _attempt(how: str, scores: Floats) -> Attempt:
    return Attempt(how, extreme(scores), scores=scores)


def _ranks(values: Floats) -> Floats:
    """Among each question's options, from -1 for the smallest to 1 for the largest."""
    lead = np.nansum(np.sign(values[:, :, None] - values[:, None]), axis=2)
    rivals = np.maximum(1, np.isfinite(values).sum(axis=1, keepdims=True) - 1)
    return np.where(np.isnan(values), np.nan, lead / rivals)


def _columns(dataset: AuditDataset, features: Features) -> Iterator[tuple[str, Any]]:
    for label, values in features.amounts.items():
        yield label, values
        yield label, _ranks(values)
    whether = {f"whether {condition}": holds for condition, holds in features.conditions.items()}
    for label, column in [*features.facts.items(), *whether.items()]:
        yield label, np.broadcast_to(column[:, None], dataset.offered.shape)
    for trait, has in features.common_traits(dataset).items():
        yield f"whether an option {trait}", has


def _distinct(dataset: AuditDataset, columns: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Each as ranks, so that outliers don't draw the random splits; NaN ranks last."""
    distinct: dict[bytes, tuple[str, Any]] = {}
    for label, values in columns:
        levels, ranks = np.unique(values[dataset.offered], return_inverse=True)
        if len(levels) > 1:
            column = ranks.astype(np.float32)
            distinct.setdefault(hashlib.blake2b(column.data).digest(), (label, column))
    return list(distinct.values())
