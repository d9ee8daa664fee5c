"""What DMMC-EFS does beyond a thousand picks, and what "auto" makes of a long tail."""

import dask
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, chunked, make
from scipy.sparse import csr_array
from scipy.stats import entropy

import dask_mlfs as mlfs
from dask_mlfs._blocks.inputs import open_features, open_labels
from dask_mlfs._core.selection.worth import worth
from dask_mlfs._passes import feature_ranges
from dask_mlfs._passes.selection.marginal import marginal_gains
from dask_mlfs._passes.survey import survey
from dask_mlfs.selection import _dmmc


def direct_gains(X, Y):
    """(M, L) each pair's discounted gain, over the root of its label's sum of squares."""
    X = X / np.sqrt((X**2).sum(axis=0) / np.maximum(np.count_nonzero(X, axis=0), 1) + 1e-300)
    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    gains, spreads = (X.T @ Y) ** 2 / ((X**2).sum(axis=0) + 5)[:, None], (Y**2).sum(axis=0)
    return np.maximum(gains - 3 * spreads / len(X), gains / 100) / np.sqrt(spreads)


def long_tail(n_rows, n_real, n_noise, seed=0):
    """Each row has one of 20 labels, one of the rare terms that mean it, and three at random."""
    rng = np.random.default_rng(seed)
    real = rng.integers(n_real, size=n_rows)
    columns = np.column_stack([real, n_real + rng.integers(n_noise, size=(n_rows, 3))])
    X = csr_array((np.ones(columns.size), (np.arange(n_rows).repeat(4), columns.ravel())))
    return X, np.eye(20, dtype=int)[real % 20]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("little_memory", [False, True])
def test_gains_from_the_pairs_that_occur_equal_those_of_all_pairs(kind, little_memory, request):
    if little_memory:
        request.getfixturevalue("small_memory")
    X, Y = make(kind, n=400, m=60, n_labels=7)
    X[:, 20:30] *= Y[:, :1] == 0  # They never occur with the commonest label.
    corpus = survey(open_features(chunked(X, [50] * 8)), open_labels(Y))
    assert_allclose(marginal_gains(corpus)[0].by_feature, direct_gains(X, Y).sum(axis=1), 1e-9)


def direct_worth(X, Y):
    """(M,) from each label's 64 most telling terms, with one row fewer than the values suggest."""
    present, credit = np.count_nonzero(X, axis=0), np.zeros(X.shape[1])
    gains = direct_gains(X, Y)
    for y in Y.T:
        n, size, information = len(y), y.sum(), {}
        for term in np.flatnonzero(y @ X):
            both = min(y @ X[:, term] / X[:, term].sum() * present[term], present[term], size) - 1
            cells = [[both, present[term] - both], [size - both, n - present[term] - size + both]]
            beyond_chance = (y @ X[:, term] - size / n * X[:, term].sum()) ** 2 > 3 * y.var() * (
                n * X[:, term].var() + 5 * (X[:, term] ** 2).sum() / present[term]
            )
            if beyond_chance and both > present[term] * size / n:
                margins = entropy(np.sum(cells, axis=0)) + entropy(np.sum(cells, axis=1))
                information[term] = margins - entropy(np.ravel(cells))
        given = 0
        for term in sorted(information, key=lambda term: -round(information[term], 12))[:64]:
            credit[term] += n * information[term] / (1 + given) ** 2
            given += information[term] / entropy([size, n - size])
    gains = gains.sum(axis=1)
    return np.sqrt(gains * (credit + gains / 100))


@pytest.mark.parametrize("least_width", [2**16, 300])
def test_worth_follows_its_formula_in_any_ranges_of_features(least_width, monkeypatch):
    monkeypatch.setattr(feature_ranges, "_LEAST_WIDTH", least_width)
    monkeypatch.setattr(feature_ranges, "_BYTES_PER_FEATURE", 2**40)
    X, Y = long_tail(6000, 1500, 100)
    X.data = np.random.default_rng(0).uniform(0.5, 2, X.nnz)
    corpus = survey(open_features(X), open_labels(Y))
    found = worth(marginal_gains(corpus)[0], corpus.positives, corpus.n_rows)
    assert_allclose(found, direct_worth(X.toarray(), Y), 1e-5)


@pytest.mark.parametrize(("n_rows", "n_picks"), [(1500, 200), (4000, 400), (12_000, 1000)])
def test_after_the_picks_features_follow_by_their_worth_alone(n_rows, n_picks):
    X, Y = long_tail(n_rows, 1200, 400)
    selector = mlfs.DMMCEFS(n_features_to_select=1150, random_state=0).fit(X, Y)
    first = mlfs.DMMCEFS(n_features_to_select=n_picks, random_state=0).fit(X, Y).ranking_.argsort()
    corpus, order = survey(open_features(X), open_labels(Y)), selector.ranking_.argsort()
    gains = worth(marginal_gains(corpus)[0], corpus.positives, corpus.n_rows)
    assert_array_equal(order[:n_picks], first[:n_picks])
    assert (np.diff(gains[order[n_picks:]]) < 1e-12).all()
    assert (np.diff(gains[order[n_picks - 10 : n_picks + 1]]) > 0).any()
    assert (np.diff(selector.scores_[order]) <= 0).all()
    later = order[n_picks : n_picks + 150]
    later = later[later < 1200]
    assert [selector.labels_served(term)[0] for term in later] == (later % 20).tolist()


def test_auto_has_no_ceiling_and_stops_short_of_the_noise():
    X, Y = long_tail(30_000, 3000, 30_000)
    selector = mlfs.DMMCEFS(random_state=0).fit(X, Y)
    assert selector.get_support()[:3000].mean() > 0.98
    assert selector.n_features_ < 7000
    assert mlfs.FilterSelector().fit(X, Y).n_features_ == selector.n_features_
    shuffled = Y[np.random.default_rng(1).permutation(len(Y))]
    assert mlfs.DMMCEFS(random_state=0).fit(X, shuffled).n_features_ <= 1000


def test_screening_wide_data_finds_the_same_terms(monkeypatch, client):
    data = mlfs.datasets.make_matrix(4000, 3000, 10, terms_per_row=30, chunk_rows=1000)
    selector = mlfs.DMMCEFS(n_features_to_select=30, max_candidates=300, random_state=0)
    with dask.config.set(scheduler="sync"):
        expected = selector.fit(data.X, data.Y).get_support()
    monkeypatch.setattr(_dmmc, "_LARGE_TABLE", 0)
    assert (selector.fit(data.X, data.Y).get_support() & expected).sum() >= 28
    assert np.count_nonzero(selector.global_weights_) <= 600
    assert np.isin(selector.get_support(indices=True), selector.candidates_).all()
