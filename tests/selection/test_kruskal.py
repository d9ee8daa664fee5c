"""H against SciPy, the clusters against scikit-learn, and the FID cut against its formula."""

import json
from collections import Counter

import dask
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, KINDS, chunked, make
from scipy.spatial.distance import cdist
from scipy.stats import kruskal
from sklearn.metrics import silhouette_score

import dask_mlfs as mlfs
from dask_mlfs._core.selection.fid import fid_curve, fit_bend
from dask_mlfs._core.selection.value_counts import ValueCounts, merge_value_counts
from dask_mlfs.cli import main


def fit(X, Y, **parameters):
    return mlfs.KruskalFIDSelector(random_state=0, **parameters).fit(X, Y)


def direct_h(X, groups):
    varying, h = np.ptp(X, axis=0) > 0, np.zeros(X.shape[1])
    h[varying] = kruskal(*(X[groups == each][:, varying] for each in np.unique(groups))).statistic
    return h


def clusters_of(selector, Y):
    return cdist(Y, selector.cluster_centers_, "cityblock").argmin(axis=1)


@given(st.sampled_from(KINDS), st.integers(0, 1000), st.integers(2, 70), st.booleans())
def test_h_of_classes_equals_scipy(kind, seed, n_classes, signed):
    X, _ = make(kind, seed)
    rng = np.random.default_rng(seed)
    X = X * rng.choice([-1, 1], X.shape) if signed else X
    y = rng.integers(n_classes, size=len(X))
    scores = mlfs.score_features(chunked(X, [30, 0, 1, 29, 50, 50]), y, "kruskal")
    assert_allclose(scores, direct_h(X, y), atol=1e-9)


def test_millions_of_ties():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2_400_000)
    X = np.column_stack([rng.random(len(y)) < 0.01, rng.random(len(y)) < 0.99 - 0.001 * y])
    assert_allclose(mlfs.score_features(X, y, "kruskal"), direct_h(X * 1.0, y), rtol=1e-5)


def test_counts_do_not_wrap():
    part = ValueCounts(np.array([0, 1]), np.ones(1), np.int32([0]), np.uint32([2**31]))
    assert merge_value_counts([part] * 3).counts.sum() == 3 * 2**31


@pytest.mark.parametrize("n_clusters", [None, 2, 7])
def test_clusters_are_k_medians_with_the_ordinary_silhouette(n_clusters):
    X, Y = make(n=300, n_labels=8)
    selector = fit(X, Y, n_clusters=n_clusters)
    clusters = clusters_of(selector, Y)
    assert selector.cluster_counts_.tolist() == list(range(2, (n_clusters or 50) + 1))
    assert selector.n_clusters_ == (n_clusters or selector.silhouettes_.argmax() + 2)
    assert len(set(clusters)) == selector.n_clusters_
    assert selector.silhouettes_[selector.n_clusters_ - 2] == pytest.approx(
        silhouette_score(Y, clusters, metric="cityblock")
    )
    for cluster, center in enumerate(selector.cluster_centers_):
        assert np.abs(Y[clusters == cluster].mean(axis=0) - center).max() <= 0.5
    assert_allclose(selector.scores_, direct_h(X, clusters))


def test_planted_clusters_are_found():
    rng = np.random.default_rng(0)
    centers = np.repeat(np.eye(5, dtype=int), 12, axis=1)
    Y = centers[rng.integers(5, size=600)] ^ (rng.random((600, 60)) < 0.08)
    found = fit(rng.random((600, 2)), Y).cluster_centers_
    assert sorted(found.tolist()) == sorted(centers.tolist())


@pytest.mark.parametrize("n_sets", [2, 3])
def test_a_few_label_sets_are_each_a_group(n_sets):
    X, _ = make()
    groups = np.arange(len(X)) % n_sets
    sets = np.array([[1, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])
    selector = fit(X, sets[groups])
    assert sorted(selector.cluster_centers_.tolist()) == sorted(sets[:n_sets].tolist())
    assert not selector.silhouettes_.size
    assert_allclose(selector.scores_, direct_h(X, groups))


def test_classes_as_columns_are_not_clustered():
    X, _ = make()
    y = np.arange(len(X)) % 6
    Y = np.column_stack([np.ones(len(y)), y[:, None] == np.arange(5)])
    assert_allclose(fit(X, Y).scores_, direct_h(X, y))


def test_many_label_sets_are_sampled_whatever_the_chunks():
    X, Y = make(n=14_000, m=4, n_labels=30)
    assert len(np.unique(Y, axis=0)) > 10_000
    selector = fit(X, Y, n_clusters=4)
    lazy = fit(chunked(X, [9000, 0, 5, 4995], known=False), Y, n_clusters=4)
    assert_array_equal(lazy.scores_, selector.scores_)
    assert_allclose(selector.scores_, direct_h(X, clusters_of(selector, Y)))


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container(container):
    X, Y = make()
    assert_array_equal(fit(*map(CONTAINERS[container], (X, Y))).scores_, fit(X, Y).scores_)


def test_the_filter_gives_the_same_scores():
    X, Y = make(n_labels=8)
    assert_array_equal(mlfs.score_features(X, Y, "kruskal"), fit(X, Y).scores_)


@pytest.mark.parametrize("memory", [None, "small_memory"])
def test_an_ensemble_ranks_within_each_partition(memory, request):
    X, Y = make(n=300)
    y = Y[:, 0] + Y[:, 1]
    X_parts, y_parts = (each.blocks for each in mlfs.partition(X, y, 3, random_state=0))
    weights = np.zeros(X.shape[1])
    for part in range(3):
        h = direct_h(*dask.compute(X_parts[part], y_parts[part]))
        weights[np.argsort(-h)[:5]] += (1 - np.arange(5) / 5) / 3
    if memory:
        request.getfixturevalue(memory)
    selector = mlfs.MeanEnsembleSelector(["kruskal"], 3, list_length=5, random_state=0)
    assert_allclose(selector.fit(chunked(X, [100] * 3), y).scores_, weights)


def test_an_ensemble_shares_its_read():
    X, Y = make()
    reads = Counter()
    mlfs.VoteEnsembleSelector(["ig", "kruskal"]).fit(chunked(X, [40] * 4, reads=reads), Y)
    assert set(reads.values()) == {2}


def test_counts_take_one_sweep_where_fractions_take_many(small_memory):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(2000, 8)), rng.integers(2, size=2000)
    whole, fractions = Counter(), Counter()
    with dask.config.set(num_workers=2):
        expected = fit(chunked(X * 1.0, [500] * 4, reads=whole), y).scores_
        assert_array_equal(fit(chunked(X / 3, [500] * 4, reads=fractions), y).scores_, expected)
    assert whole[0] == 2 < fractions[0]


@pytest.mark.parametrize("bend", [0, 0.92, 70.3, 5000])
def test_the_fit_recovers_its_own_curve(bend):
    assert fit_bend((3 + 5 * fid_curve(400, bend)) ** 2) == pytest.approx(bend, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("cutoff", [0, 0.01, 0.1, 1])
def test_the_cut_follows_its_formula_and_ignores_constant_features(cutoff):
    X, Y = make(m=200)
    selector = fit(np.pad(X, [(0, 0), (0, 50)]), Y, cutoff=cutoff)
    expected = int(199 * (1 - cutoff) / (1 + selector.fid_b_ * cutoff)) + 1
    assert selector.get_support().sum() == expected == fit(X, Y).n_features_at(cutoff)
    assert fit(X, Y, cutoff=cutoff, n_features_to_select=7).n_features_ == 7


@pytest.mark.parametrize("parameters", [{"cutoff": 2}, {"cutoff": None}, {"n_clusters": 0}])
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        fit(*make(), **parameters)


def test_the_command_line(capsys):
    data = mlfs.datasets.make_text(vectorized=True)
    assert main(["select", "demo", "--method", "kruskal", "--cutoff", "0.3", "--json"]) == 0
    features = json.loads(capsys.readouterr().out)["features"]
    assert len(features) == fit(data.X, data.Y, cutoff=0.3).n_features_
    assert main(["select", "demo", "--cutoff", "0.3"])
    assert "--method kruskal" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(4))
def test_a_few_outlying_label_sets_are_not_a_clustering(real_data, seed):
    data = mlfs.read(real_data / "mulan/bibtex/bibtex-train.arff")
    selector = mlfs.KruskalFIDSelector(random_state=seed).fit(*mlfs.drop_duplicates(data.X, data.Y))
    assert selector.n_clusters_ > 20
