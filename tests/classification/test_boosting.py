import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import chunked, make
from scipy.special import expit

import dask_mlfs as mlfs


def direct(X, Y, rounds):
    """AdaBoost.MH with its full table of weights, on features with up to 32 values."""
    splits = []
    for x in X.T:
        splits += [x != 0] if np.mean(x != 0) <= 0.5 else [x >= cut for cut in np.unique(x)[1:]]
    D, total = np.full(Y.shape, 1 / Y.size), np.zeros(Y.shape)
    for _ in range(rounds):
        tables = [
            np.array(
                [[(D * (y == Y))[side].sum(axis=0) for y in (1, 0)] for side in (~upper, upper)]
            )
            for upper in splits
        ]
        best = np.argmin([np.sqrt(W.prod(axis=1)).sum() for W in tables])
        W = tables[best] + 1 / Y.size
        output = (np.log(W[:, 0] / W[:, 1]) / 2)[splits[best].astype(int)]
        total += output
        D = D * np.exp(-(2 * Y - 1) * output)
        D /= D.sum()
    return expit(2 * total)


@pytest.mark.parametrize("kind", ["tfidf", "mixed"])
@pytest.mark.parametrize("place", ["threads", "client", "small_memory"])
def test_equals_the_direct_algorithm(kind, place, request):
    X, Y = make(kind, m=8)
    X = np.round(2 * X) / 2
    if place != "threads":
        request.getfixturevalue(place)
    model = mlfs.AdaBoostMHClassifier(55).fit(chunked(X, [70, 0, 90]), Y)
    assert_allclose(model.predict_proba(X), direct(X, Y, 55), atol=1e-8)


def test_separable_rows_end_the_rounds():
    _, Y = make()
    model = mlfs.AdaBoostMHClassifier(5000).fit(Y, Y)
    assert len(model.stump_features_) < 5000
    assert_array_equal(model.predict(Y), Y)


def test_features_that_never_vary_give_the_label_frequencies():
    _, Y = make()
    scores = mlfs.AdaBoostMHClassifier(20).fit(np.ones((160, 2)), Y).predict_proba([[1, 1]])
    assert_allclose(scores[0], Y.mean(axis=0), atol=1e-6)
