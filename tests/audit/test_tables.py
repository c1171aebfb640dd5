"""The savings of memory in the learners' tables change no number."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from m4forge.audit import features as features
from m4forge.audit import models


def test_a_label_may_be_absent_from_whole_parts_of_the_rows(monkeypatch):
    monkeypatch.setattr(features, "_ROWS_AT_ONCE", 2)
    facts = features.facts_from(iter([{"a": 1}, {}, {"b": 2}, {"b": 3}, {"b": 4, "a": 5}]))
    assert list(facts) == ["a", "b"]
    np.testing.assert_array_equal(facts["a"], [1, np.nan, np.nan, np.nan, 5])
    np.testing.assert_array_equal(facts["b"], [np.nan, np.nan, 2, 3, 4])


def test_merging_equal_columns_leaves_a_ridge_regression_as_it_is():
    random = np.random.default_rng(0)
    table = (random.random((60, 4)) < 0.4)[:, [0, 1, 1, 2, 3, 1, 3]].astype(float)
    merged, targets = models._merged(sparse.csr_array(table)).toarray(), random.random(60)
    whole, lean = (
        Ridge(8, fit_intercept=False).fit(x, targets).predict(x) for x in (table, merged)
    )
    assert merged.shape == (60, 4)
    np.testing.assert_allclose(lean, whole)
