import pickle

import dask
import numpy as np
import pytest
from dask.callbacks import Callback
from dask.utils import key_split
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import rel_entr
from sklearn.feature_extraction.text import CountVectorizer

from dask_mlfs.datasets import make_matrix, make_text


def gather(array):
    return sparse.vstack(dask.compute(*array.to_delayed().ravel()), format="csr")


def same(first, second):
    return first.shape == second.shape and (first != second).nnz == 0


def mutual_information(X, Y):
    """Between the presence of each term and each label, shaped (n_features, n_labels)."""
    present, Y = (X > 0).astype(float), Y.astype(float)
    both = (present.T @ Y).toarray() / X.shape[0]
    term, label = present.mean(axis=0)[:, None], Y.mean(axis=0)
    cells = [
        (both, term * label),
        (term - both, term * (1 - label)),
        (label - both, (1 - term) * label),
        (1 - term - label + both, (1 - term) * (1 - label)),
    ]
    return sum(rel_entr(joint.clip(0), independent.clip(1e-12)) for joint, independent in cells)


@pytest.fixture(scope="module")
def matrix():
    data = make_matrix(30_000, 5_000, 20, chunk_rows=8_000)
    return data, gather(data.X), gather(data.Y)


@pytest.fixture(scope="module")
def word_counts():
    data = make_text(10_000, vectorized=True)
    return data, gather(data.X), gather(data.Y)


@pytest.fixture(params=["matrix", "word_counts"])
def generated(request):
    return request.getfixturevalue(request.param)


@given(st.data())
def test_any_small_shape_is_canonical_and_the_same_for_any_chunking(draws):
    shape = n_samples, n_features, n_labels = [draws.draw(st.integers(1, 30)) for _ in range(3)]
    options = {
        "terms_per_row": draws.draw(st.floats(1, n_features)),
        "cardinality": draws.draw(st.floats(1, n_labels)),
        "random_state": draws.draw(st.integers(0, 2**64)),
    }
    whole = make_matrix(*shape, **options)
    cut = make_matrix(*shape, **options, chunk_rows=draws.draw(st.integers(1, n_samples)))
    for name, width, dtype in [("X", n_features, np.float32), ("Y", n_labels, np.int8)]:
        chunk = getattr(whole, name).compute()
        assert isinstance(chunk, sparse.csr_array)
        assert chunk.shape == getattr(cut, name).shape == (n_samples, width)
        assert (chunk.dtype, chunk.indices.dtype) == (dtype, np.int32)
        assert chunk.has_canonical_format
        assert chunk.data.min() >= 1
        assert np.diff(chunk.indptr).min() >= 1
        assert same(chunk, gather(getattr(cut, name)))


def test_text_is_the_same_for_any_chunking():
    assert list(make_text(50).X.compute()) == list(make_text(50, chunk_rows=7).X.compute())


def test_a_cluster_generates_the_same_data(client):
    data = make_matrix(200, 500, 5, chunk_rows=64)
    with dask.config.set(scheduler="sync"):
        expected = gather(data.X)
    assert same(gather(data.X), expected)


def test_seeds_differ():
    first, second = (make_matrix(100, random_state=seed) for seed in (0, 1))
    assert not same(gather(first.X), gather(second.X))
    assert not same(gather(first.Y), gather(second.Y))


def test_only_what_is_asked_for_is_generated():
    ran = []
    with Callback(pretask=lambda key, *_: ran.append(key_split(key))):
        data = make_matrix(100_000_000, 100_000, 100)
        assert not ran
        data.Y.blocks[-1].compute(optimize_graph=False)
    assert "draw_labels" in ran
    assert "draw_terms" not in ran


def test_a_huge_matrix_has_a_small_graph_and_25_megabyte_chunks():
    X = make_matrix(100_000_000, 100_000, 100).X
    assert len(pickle.dumps(dict(X.dask))) < 3e6
    chunk = X.blocks[1_000].compute()
    assert chunk.data.nbytes + chunk.indices.nbytes == pytest.approx(25e6, rel=0.02)


def test_rows_have_the_requested_means(matrix):
    _, X, Y = matrix
    assert X.nnz / X.shape[0] == pytest.approx(70, rel=0.01)
    assert Y.nnz / Y.shape[0] == pytest.approx(2.5, rel=0.01)


def test_background_follows_zipfs_law_in_shuffled_columns(matrix):
    data, X, _ = matrix
    totals = np.delete(X.sum(axis=0), np.r_[data.relevant, data.redundant])
    ranks = np.arange(1, len(totals) + 1)
    slope, _ = np.polyfit(np.log(ranks), np.log(np.sort(totals)[::-1]), 1)
    assert slope == pytest.approx(-1, abs=0.05)
    assert abs(np.corrcoef(ranks, np.log(totals))[0, 1]) < 0.05


def test_labels_are_skewed_and_go_in_pairs(generated):
    Y = generated[2].toarray()
    assert Y.sum(axis=0).max() > 3 * Y.sum(axis=0).min()
    assert np.diag(np.corrcoef(Y.T), 1)[::2].min() > 0.05


def test_planted_terms_are_the_informative_ones(generated):
    data, X, Y = generated
    information = mutual_information(X, Y)
    planted = {*data.relevant, *data.redundant}
    assert set(np.argsort(-information.max(axis=1))[: len(planted)]) == planted
    assert np.array_equal(information[data.relevant].argmax(axis=1), data.relevant_labels)


def test_relevant_terms_are_noisy_and_vary_in_strength(generated):
    data, X, Y = generated
    present = X[:, data.relevant].toarray() > 0
    labelled = Y[:, data.relevant_labels].toarray() > 0
    rates = present.mean(axis=0, where=labelled)
    assert rates.min() < 0.25 < 0.5 < rates.max() < 0.75
    assert (present & ~labelled).any(axis=0).all()


def test_redundant_terms_are_near_copies(generated):
    data, X, _ = generated
    assert set(data.redundant_sources) < set(data.relevant)
    for pair in zip(data.redundant, data.redundant_sources, strict=True):
        assert 0.8 < np.corrcoef(X[:, list(pair)].toarray().T)[0, 1] < 1


def test_text_equals_its_matrix(word_counts):
    counted, X, Y = word_counts
    text = make_text(10_000, chunk_rows=3_000)
    vectorizer = CountVectorizer()
    assert same(sparse.csr_array(vectorizer.fit_transform(text.X.compute())), X)
    assert same(gather(text.Y), Y)
    words = vectorizer.get_feature_names_out()
    assert list(words) == list(counted.feature_names)
    assert len(text.feature_names) == 0
    for field in ["relevant", "redundant", "redundant_sources"]:
        assert list(getattr(text, field)) == list(words[getattr(counted, field)])


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"n_samples": 0}, ValueError),
        ({"n_samples": 1e6}, TypeError),
        ({"n_features": 0}, ValueError),
        ({"n_features": 69}, ValueError),
        ({"n_labels": 2}, ValueError),
        ({"terms_per_row": float("nan")}, ValueError),
        ({"cardinality": 0.5}, ValueError),
        ({"n_relevant": 5_001}, ValueError),
        ({"n_redundant": 11, "n_relevant": 10}, ValueError),
        ({"chunk_rows": 0}, ValueError),
        ({"chunk_rows": 10**8, "n_samples": 10**8}, ValueError),
    ],
)
def test_impossible_arguments_are_named(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        make_matrix(**arguments)
