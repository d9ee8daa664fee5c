import numpy as np
import pytest
from samples import CONTAINERS, LAZY, dense, make
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score

import dask_mlfs as mlfs

X, Y = make()
CV = mlfs.MultilabelStratifiedKFold()


def test_folds_cover_the_rows_and_share_the_rarest_label():
    tests = [test for _, test in CV.split(X, Y)]
    assert sorted(np.concatenate(tests)) == list(range(len(Y)))
    assert np.ptp([len(test) for test in tests]) <= 1
    assert np.ptp([Y[test, Y.sum(axis=0).argmin()].sum() for test in tests]) <= 1
    assert set(next(mlfs.MultilabelStratifiedKFold(5, 1).split(X, Y))[1]) != set(tests[0])


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_lazy_folds_are_the_splitters_in_any_container(wrap):
    train, test = list(CV.split(X, Y))[2]
    found = mlfs.train_test_split(LAZY["dask unknown"](X), wrap(Y), fold=2)
    for part, expected in zip(found, (X[train], X[test], Y[train], Y[test]), strict=True):
        assert part.shape == expected.shape
        np.testing.assert_array_equal(dense(part), expected)


def test_text_on_a_cluster(client):
    texts = [f"row {row}" for row in range(len(Y))]
    held = mlfs.train_test_split(texts, LAZY["dask ragged"](Y))[1]
    assert held.compute().tolist() == [texts[row] for row in next(CV.split(X, Y))[1]]


def test_as_cv():
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1]}, cv=CV).fit(X, Y)
    assert search.best_score_ == pytest.approx(
        cross_val_score(RidgeClassifier(), X, Y, cv=CV).mean()
    )


def test_bad_splits():
    with pytest.raises(ValueError, match="5 folds of 3"):
        mlfs.train_test_split(X[:3], Y[:3])
    with pytest.raises(ValueError, match="fold must be"):
        mlfs.train_test_split(X, Y, fold=5)
    with pytest.raises(ValueError, match="inconsistent"):
        mlfs.train_test_split(X[1:], Y)
