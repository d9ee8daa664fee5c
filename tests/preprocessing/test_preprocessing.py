import dask
import numpy as np
import pytest
from samples import CONTAINERS, LAZY, dense, make
from scipy.sparse import csr_array
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import estimator_checks

import dask_mlfs as mlfs


def repeated(n=160):
    rng = np.random.default_rng(0)
    return rng.integers(0, 3, (n, 4)).astype(float), rng.integers(0, 2, (n, 2))


def firsts(rows):
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])


@estimator_checks.parametrize_with_checks(
    [mlfs.RangeScaler(), mlfs.WithoutDuplicates(BernoulliNB())]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_scaling_equals_sklearn(wrap):
    X, _ = make()
    X[:, 3] = 7
    new = np.vstack([X, np.zeros_like(X[:1])])
    expected = np.delete(MinMaxScaler().fit(X).transform(new), 3, axis=1)
    scaled = mlfs.RangeScaler().fit(wrap(X)).transform(wrap(new))
    np.testing.assert_allclose(dense(scaled), expected, atol=1e-12)


def test_sparse_zeros_stay_among_negative_values():
    scaled = mlfs.RangeScaler().fit_transform(csr_array([[-1], [0], [3]]))
    assert scaled.data.tolist() == [-0.25, 0.75]


def test_pandas_output_leaves_dask_input_lazy(no_compute):
    X = np.array([[1, 0], [1, 2]])
    scaler = mlfs.RangeScaler().set_output(transform="pandas")
    assert scaler.fit_transform(X).columns.tolist() == ["x1"]
    with no_compute():
        assert dask.is_dask_collection(scaler.transform(LAZY["dask"](X)))


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_the_first_of_equal_rows_is_kept(wrap):
    X, Y = repeated()
    kept = mlfs.drop_duplicates(wrap(X), wrap(Y))
    for found, whole in zip(kept, (X, Y), strict=True):
        np.testing.assert_array_equal(dense(found), whole[firsts(X)])


def test_labels_count_too_in_many_buckets(small_memory):
    X, Y = repeated(1000)
    _, kept = mlfs.drop_duplicates(
        LAZY["dask unknown"](X), LAZY["dask ragged"](Y), compare_labels=True
    )
    np.testing.assert_array_equal(dense(kept), Y[firsts(np.hstack([X, Y]))])


def test_the_papers_preparation_on_a_cluster(client):
    X, Y = repeated()
    model = make_pipeline(mlfs.RangeScaler(), mlfs.WithoutDuplicates(BernoulliNB()))
    model.fit(LAZY["dask"](X), Y[:, 0])
    expected = BernoulliNB().fit(X[firsts(X)], Y[firsts(X), 0])
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X))
