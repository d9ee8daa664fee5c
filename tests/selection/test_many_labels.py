"""Selection among labels so many that most never meet most features."""

import direct
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, chunked, make
from scipy.sparse import csr_array, issparse

import dask_mlfs as mlfs
from dask_mlfs._core.arrays.products import sum_rows
from dask_mlfs._passes import feature_ranges
from dask_mlfs._passes.selection import scoring, tables
from dask_mlfs.selection import _dmmc, _served


def long_tail(kind):
    """Of its 44 labels many have one count, one has no row, and one has every row."""
    X, Y = make(kind, n=300, m=60)
    rare = np.random.default_rng(0).random((300, 38)) < 0.01
    return X, np.column_stack([Y[:, :4], rare, np.zeros(300), np.ones(300)]).astype(int)


@pytest.fixture
def go_sparse(monkeypatch):
    """Makes the sparse table look free, and gives a list that each use of it adds to."""
    uses, fold_pairs = [], scoring.fold_pairs

    def go_sparse():
        monkeypatch.setattr(tables, "_COST_OF_A_PAIR", 0)
        monkeypatch.setattr(tables, "_COST_OF_ZEROS", -1e9)
        monkeypatch.setattr(
            scoring, "fold_pairs", lambda *args: uses.append(1) or fold_pairs(*args)
        )
        return uses

    return go_sparse


@pytest.mark.parametrize("aggregate", ["sum", "mean", "max", "round_robin"])
@pytest.mark.parametrize("scorer", ["ig", "fscore", "npmi", "chi2"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_sparse_table_scores_as_the_dense_one(kind, scorer, aggregate, go_sparse):
    X, Y = long_tail(kind)
    expected = mlfs.score_features(X, Y, scorer, aggregate=aggregate)
    uses = go_sparse()
    assert_allclose(mlfs.score_features(X, Y, scorer, aggregate=aggregate), expected, 1e-9, 1e-13)
    assert uses


def test_sparse_tables_in_partitions_and_in_little_memory(go_sparse, request):
    X, Y = long_tail("counts")
    selector = mlfs.MeanEnsembleSelector(n_features_to_select=10, random_state=0)
    expected = selector.fit(X, Y).scores_
    uses = go_sparse()
    request.getfixturevalue("small_memory")
    assert_allclose(selector.fit(chunked(X, [30] * 10), Y).scores_, expected)
    assert len(uses) > 4


def test_the_data_chooses_the_table(monkeypatch):
    data = mlfs.datasets.make_matrix(3000, 20_000, 2000, terms_per_row=10, n_relevant=2000)
    monkeypatch.delattr(scoring, "_fold")
    assert mlfs.score_features(data.X, data.Y).any()


def test_the_picks_serve_the_commonest_labels(monkeypatch):
    X, Y = long_tail("counts")
    common = [0, 1, 2, 3, 43]
    selector = mlfs.DMMCEFS(n_partitions=1, n_features_to_select=8, random_state=0)
    expected = selector.fit(X, Y[:, common]).report()
    monkeypatch.setattr(_dmmc, "_MOST_LABELS", 5)
    found = selector.fit(X, Y[:, ::-1]).report(label_names=[f"y{43 - at}" for at in range(44)])
    assert found[["index", "labels"]].equals(expected[["index", "labels"]])
    assert issparse(selector.label_correlations_)


def test_a_report_names_the_best_label_without_a_table(monkeypatch):
    Y = np.eye(5).repeat(10, axis=0)
    monkeypatch.setattr(_served, "_MOST_CORRELATIONS", 0)
    report = mlfs.make_selector("chi2", 5).fit(Y, Y).report(X=Y, Y=Y)
    assert report["labels"].tolist() == [[f"y{index}"] for index in report["index"]]


def test_wide_data_is_read_a_range_of_features_at_a_time(monkeypatch):
    data = mlfs.datasets.make_matrix(3000, 3000, 10, terms_per_row=10, chunk_rows=500)
    selector = mlfs.DMMCEFS(n_features_to_select=1100, random_state=0)
    expected = selector.fit(data.X, data.Y).ranking_
    monkeypatch.setattr(feature_ranges, "_BYTES_PER_FEATURE", 10**12)
    monkeypatch.setattr(feature_ranges, "_LEAST_WIDTH", 700)
    assert_array_equal(selector.fit(data.X, data.Y).ranking_, expected)


def test_a_sample_of_wide_rows_is_short():
    shapes = []

    def score(X, Y):
        shapes.append(X.shape)
        return np.ones(X.shape[1])

    X, Y = csr_array(np.random.default_rng(0).random((200, 50))), np.eye(2).repeat(100, axis=0)
    mlfs.score_features(X, Y, mlfs.RowScorer("own", score, max_rows=150, max_values=2000))
    assert shapes == [(40, 50)]


def test_labels_past_the_hundredth_weigh_no_more_than_that_one():
    rng = np.random.default_rng(0)
    X = (rng.random((600, 60)) < 0.1) * 1.0
    causes, rates = rng.integers(60, size=260), 0.9 / (1 + np.arange(260) / 25)
    Y = (X[:, causes] * rates > rng.random((600, 260))).astype(int)
    Y = Y[:, Y.any(axis=0)]
    selector = mlfs.DMMCEFS(n_features_to_select=8, random_state=0).fit(X, Y)
    expected = direct.conditional(X, Y, selector.global_weights_, 8)
    assert selector.ranking_.argsort()[:8].tolist() == expected


@pytest.mark.parametrize("dtype", [np.int64, np.float32, complex])
def test_rows_are_summed_as_scipy_multiplies(dtype):
    rng = np.random.default_rng(0)
    A, B = rng.random((30, 50)) < 0.2, rng.integers(-2, 3, (50, 40)) * (rng.random((50, 40)) < 0.3)
    found = sum_rows(csr_array(A), csr_array(B.astype(dtype)))
    assert found.dtype == dtype
    assert_array_equal(found.toarray(), A.astype(int) @ B)
