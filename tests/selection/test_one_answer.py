"""With one seed, the container, the chunking, the memory and the scheduler change nothing."""

import tracemalloc
from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, KINDS, LAZY, chunked, dense, make
from scipy.sparse import csr_array, issparse

import dask_mlfs as mlfs
from dask_mlfs.selection._methods import METHODS


def fit(X, Y, method="dmmc"):
    return mlfs.make_selector(method, 8, random_state=3).fit(X, Y)


def assert_same(actual, expected):
    assert_array_equal(actual.ranking_, expected.ranking_)
    assert_allclose(actual.scores_, expected.scores_, rtol=1e-8, atol=1e-14)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container(container, no_compute):
    X, Y = make()
    wrap = CONTAINERS[container]
    selector = fit(wrap(X), wrap(Y))
    assert_same(selector, fit(X, Y))
    if container in LAZY:
        wrapped = wrap(X)
        with no_compute():
            reduced = selector.transform(wrapped)
        assert type(reduced._meta) is type(wrapped._meta)
    else:
        reduced = selector.transform(wrap(X))
        assert not dask.is_dask_collection(reduced)
    assert_array_equal(dense(reduced), X[:, selector.get_support()])


lengths = st.lists(st.integers(0, 160), max_size=6).map(
    lambda cuts: np.diff([0, *sorted(cuts), 160])
)


@given(st.sampled_from(list(METHODS)), st.sampled_from(KINDS), lengths, lengths, st.booleans())
def test_any_chunking(method, kind, x_lengths, y_lengths, known):
    X, Y = make(kind)
    lazy = chunked(X, x_lengths, known=known), chunked(Y, y_lengths, np.asarray, known)
    assert_same(fit(*lazy, method), fit(X, Y, method))


@pytest.mark.parametrize("method", METHODS)
def test_little_memory(method, request):
    X, Y = make(n=400, m=100, n_labels=9)
    expected, reads = fit(X, Y, method), Counter()
    request.getfixturevalue("small_memory")
    assert_same(fit(chunked(X, [50] * 8, reads=reads), Y, method), expected)
    in_one_sweep = 3 if method.startswith("dmmc") else 2
    assert method == "relief" or reads[0] > in_one_sweep


def test_samples_do_not_depend_on_the_chunking():
    X, Y = make(n=20_000, m=8)
    assert_same(fit(chunked(X, [9000, 5, 10_995], known=False), Y, "mean"), fit(X, Y, "mean"))


@pytest.mark.parametrize("config", [{"scheduler": "synchronous"}, {"num_workers": 7}])
def test_local_schedulers(config):
    data = mlfs.datasets.make_matrix(20_000, 3000, 10)
    X, Y = dask.compute(data.X, data.Y)
    expected = fit(X, Y)
    with dask.config.set(config):
        assert_same(fit(X, Y), expected)


@pytest.mark.parametrize("method", ["dmmc", "dmmc-pairwise", "chi2", "kruskal"])
def test_a_cluster(method, client):
    data = mlfs.datasets.make_matrix(6000, 3000, 10, chunk_rows=700)
    with dask.config.set(scheduler="threads"):
        X, Y = dask.compute(data.X, data.Y)
        expected = fit(X, Y, method)
    assert_same(fit(X, Y, method), expected)
    assert_same(fit(*dask.persist(data.X, data.Y), method), expected)
    with mlfs.show_progress():
        assert_same(fit(data.X, data.Y, method), expected)
    assert (expected.transform(data.X).compute() != X[:, expected.get_support()]).nnz == 0


def test_a_client_that_is_not_the_default(cluster):
    X, Y = make()
    expected = fit(X, Y)
    with Client(cluster, set_as_default=False) as own, dask.config.set(scheduler=own):
        assert_same(fit(X, Y), expected)


@pytest.mark.slow
def test_a_cluster_whose_workers_need_sweeps(client):
    data = mlfs.datasets.make_matrix(200_000, 50_000, 40)
    with dask.config.set(scheduler="threads"):
        expected = fit(data.X, data.Y)
    assert_same(fit(data.X, data.Y), expected)


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(
    ("method", "most"), [("dmmc", 3), ("dmmc-pairwise", 3), ("vote", 2), ("ig", 2)]
)
def test_reads_of_a_source_that_holds_both_x_and_y(method, most, known):
    X, Y = make()
    reads = Counter()
    table = chunked(np.hstack([X, Y]), [40] * 4, np.asarray, known, reads)
    fit(table[:, :24], table[:, 24:], method)
    assert set(reads.values()) == {most}


def test_nothing_as_large_as_x_or_y_is_made_dense():
    data = mlfs.datasets.make_matrix(400_000, 1000, 1000, terms_per_row=3, n_relevant=50)
    X, Y = dask.compute(data.X, data.Y)
    fit(X[:100], Y[:100])
    tracemalloc.start()
    with dask.config.set(scheduler="synchronous", num_workers=2):
        assert issparse(fit(X, Y).transform(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000 * 1000 / 2


def test_lazy_classes():
    X, Y = make()
    y = np.array(["x", "y", "z"], object)[Y[:, 0] + Y[:, 1]]
    assert_same(
        fit(csr_array(X), da.from_array(y, chunks=30)), fit(X, y[:, None] == ["x", "y", "z"])
    )
