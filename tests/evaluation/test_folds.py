import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import CONTAINERS, LAZY, dense, make
from scipy.sparse import csr_matrix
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
        np.testing.assert_array_equal(dense(part), expected)
    assert found[1].shape == X[test].shape


def test_text_on_a_cluster(client):
    texts = [f"row {row}" for row in range(len(Y))]
    held = mlfs.train_test_split(texts, LAZY["dask ragged"](Y))[1]
    expected = [texts[row] for row in next(CV.split(X, Y))[1]]
    assert held == expected
    lazy = dd.from_pandas(pd.Series(texts), 3)
    assert mlfs.train_test_split(lazy, Y)[1].compute().tolist() == expected


@pytest.mark.parametrize(
    "wrap",
    [list, tuple, np.array, csr_matrix, pd.DataFrame, pl.DataFrame],
    ids=lambda kind: f"{kind.__module__}.{kind.__name__}",
)
def test_a_split_is_of_the_kind_that_was_given(wrap):
    given = wrap(X)
    for part, rows in zip(mlfs.train_test_split(given, Y), next(CV.split(X, Y)), strict=False):
        assert type(part) is type(given)
        np.testing.assert_array_equal(part.toarray() if wrap is csr_matrix else part, X[rows])


def test_dask_frames_stay_lazy_and_keep_their_index_and_lists():
    frame = pd.DataFrame({"n": range(20), "tags": [["a"], ["a", "b"]] * 10}, index=range(40, 60))
    with dask.config.set({"dataframe.convert-string": False}):
        lazy = dd.from_pandas(frame, 3)
    expected = mlfs.train_test_split(frame, frame["tags"], test_size=0.3)
    found = mlfs.train_test_split(lazy, lazy["tags"], test_size=0.3)
    assert expected[3].map(len).value_counts().to_dict() == {1: 3, 2: 3}
    assert all(part.compute().equals(own) for part, own in zip(found, expected, strict=True))


@pytest.mark.parametrize("test_size", [0.01, 0.1, 0.25, 0.33, 0.9])
def test_test_size_is_the_share_of_the_rows_and_of_each_class(test_size):
    y = np.repeat(np.arange(7), [10, 11, 13, 20, 46, 100, 800])
    _, _, _, tested = mlfs.train_test_split(y, y, test_size=test_size)
    assert len(tested) == round(1000 * test_size)
    assert np.abs(np.bincount(tested, minlength=7) - test_size * np.bincount(y)).max() < 2


def test_a_dataset_splits_into_two():
    frame = pd.DataFrame({"key": range(20), "body": [f"row {n}" for n in range(20)]})
    frame["tags"] = [["even"], ["odd"]] * 10
    data = mlfs.read(frame, text="body", labels="tags", id="key")
    training, test = mlfs.train_test_split(data, test_size=0.2)
    keys = test.ids.compute().astype(int)
    assert test.X.compute().tolist() == [f"row {key}" for key in keys]
    assert dense(test.Y)[:, 1].tolist() == (keys % 2).tolist()
    assert training.count_labels() == {"even": 8, "odd": 8}
    with pytest.raises(ValueError, match="alone"):
        mlfs.train_test_split(data, 0.2)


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
    with pytest.raises(ValueError, match="test_size"):
        mlfs.train_test_split(X, Y, test_size=20)
    with pytest.raises(ValueError, match="not both"):
        mlfs.train_test_split(X, Y, test_size=0.2, fold=1)
    with pytest.raises(ValueError, match="inconsistent"):
        mlfs.train_test_split(X[1:], Y)
