"""Classifiers with thousands of labels."""

import dask
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from samples import chunked, make
from scipy.sparse import csr_array, issparse
from scipy.special import expit

import dask_mlfs as mlfs
from dask_mlfs._core.classification import negatives
from dask_mlfs._core.classification.calibration import calibrate
from dask_mlfs._core.classification.decisions import Ranked
from dask_mlfs._core.classification.shards import Shard
from dask_mlfs._core.classification.shortlists import shortlist_scores
from dask_mlfs._passes.classification import sampled_svm, shards
from dask_mlfs.classification import _base


@pytest.fixture(scope="module")
def terms():
    data = mlfs.datasets.make_matrix(9000, 3000, 200, terms_per_row=20, n_relevant=1500)
    X, Y = dask.compute(data.X, data.Y)
    return X[:7000], Y[:7000], X[7000:], Y[7000:]


@pytest.fixture
def sample_the_rare(monkeypatch):
    def sample_the_rare():
        monkeypatch.setattr(sampled_svm, "_FEW_LABELS", 0)
        monkeypatch.setattr(sampled_svm, "_EXACT_WORK", 2_000_000)
        monkeypatch.setattr(sampled_svm, "_COST_OF_A_DRAW", 1)

    return sample_the_rare


SAMPLES_COST_MORE = pytest.mark.xfail(reason="samples cost 2.7 points here", strict=True)


@pytest.mark.parametrize("most_lost", [0.04, pytest.param(0.01, marks=SAMPLES_COST_MORE)])
def test_samples_train_nearly_the_model_of_all_rows(terms, sample_the_rare, most_lost):
    X, Y, test, truth = terms
    exact = mlfs.LinearClassifier().fit(X, Y)
    sample_the_rare()
    sampled = mlfs.LinearClassifier().fit(X, Y)
    weights = [model.coef_[20:].toarray().ravel() for model in (exact, sampled)]
    assert 0.93 < np.corrcoef(*weights)[0, 1] < 0.9999
    found, expected = (mlfs.measure(truth, m.predict(test)).macro_f1 for m in (sampled, exact))
    assert found > expected - most_lost > 0.3


@pytest.mark.parametrize("on_cluster", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_samples_do_not_depend_on_the_machine(
    terms, sample_the_rare, monkeypatch, on_cluster, request
):
    X, Y, test, _ = terms
    sample_the_rare()
    monkeypatch.setattr(shards, "_SHARD_SIZE", 60_000)
    expected = mlfs.LinearClassifier().fit(X, Y).predict_proba(test)
    if on_cluster:
        request.getfixturevalue("client")
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 12_000_000)
    model = mlfs.LinearClassifier().fit(chunked(X, [1000] * 7), Y)
    assert_allclose(model.predict_proba(test), expected, atol=1e-9)


def test_the_weights_of_a_sample_add_up_to_the_rows_that_match():
    random, n_rows, n_labels = np.random.default_rng(0), 2000, 300
    X = csr_array(random.uniform(0.1, 1, (n_rows, 1)).astype(np.float32))
    keys = np.sort(random.integers(2**62, size=n_rows))
    shard = Shard(keys, X, csr_array((n_rows, n_labels)), np.ones(n_rows), np.zeros(n_rows, bool))
    queries, labels = csr_array(np.ones((1, n_labels), np.float32)), np.arange(n_labels)
    draws = negatives.add_draws(
        [shard], negatives.Draws.empty(np.full(n_labels, 50)), labels, queries
    )
    own, _, weights = draws.sample()
    assert_array_equal(np.bincount(own), 50)
    assert np.bincount(own, weights).mean() == pytest.approx(n_rows, rel=0.04)


@given(arrays(float, (3, 150), elements=st.integers(0, 9)), st.integers(1, 160), st.integers(0, 9))
def test_a_shortlist_has_the_best_in_order_and_all_above_the_floor(scores, count, floor):
    lists = shortlist_scores(scores, count, np.full(150, floor))
    for row, labels in zip(scores, np.split(lists.indices, lists.indptr[1:-1]), strict=True):
        best = np.argsort(-row, kind="stable")[:count].tolist()
        assert labels.tolist() == best + sorted(set(np.flatnonzero(row > floor)) - set(best))
    assert_array_equal(
        lists.data, scores[np.arange(3).repeat(np.diff(lists.indptr)), lists.indices]
    )


@pytest.mark.parametrize("name", ["linear", "nb"])
def test_answers_from_shortlists_follow_from_the_scores(terms, name, monkeypatch):
    X, Y, test, _ = terms
    model = mlfs.make_classifier(name, "tuned" if name == "linear" else "plain").fit(X, Y)
    scores = model.predict_proba(test)
    expected = scores > model.thresholds_
    expected[np.arange(len(scores)), scores.argmax(axis=1)] |= model.at_least_one_ & ~expected.any(
        axis=1
    )
    assert_array_equal(model.predict(test), expected)
    assert_array_equal(
        np.take_along_axis(scores, model.predict_top(test, 7), 1), -np.sort(-scores)[:, :7]
    )
    monkeypatch.setattr(_base, "_MANY_LABELS", 100)
    predicted = model.predict(test)
    assert issparse(predicted)
    assert_array_equal(predicted.toarray(), expected)


def test_many_labels_are_evaluated_a_slab_at_a_time(terms, monkeypatch):
    X, Y, test, truth = terms
    model = mlfs.LinearClassifier().fit(X, Y)
    expected = mlfs.measure(truth, model.predict(test), model.predict_proba(test)).summary()
    monkeypatch.setattr("dask_mlfs._passes.metrics._SLAB_CELLS", 5000)
    found = mlfs.evaluate(model, test, truth, cv="prefit").folds.iloc[0]
    assert_allclose(found[list(expected)], list(expected.values()))


def test_a_bayes_model_holds_only_the_label_pairs_that_occur(tmp_path):
    data = mlfs.datasets.make_matrix(2000, 600, 600, terms_per_row=10, n_relevant=300)
    X = data.X.compute()[:, :20]
    model = mlfs.ChainClassifier("nb").fit(X, data.Y)
    mlfs.save_model(model, tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 600**2
    assert_array_equal(mlfs.load_model(tmp_path / "model").predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("name", ["svm", "nb", "adaboost"])
def test_a_classifier_that_cannot_fit_is_refused_before_any_work(name, small_memory, no_compute):
    X, Y = make(n_labels=200, m=60)
    data = mlfs.Dataset(
        chunked(X, [160]), chunked(Y, [160]), list(map(str, range(60))), list(map(str, range(200)))
    )
    with no_compute(), pytest.raises(MemoryError, match="fewer features or labels"):
        mlfs.train(data, mlfs.make_selector("ig", 50), mlfs.make_classifier(name))


def test_a_rare_label_is_not_likely_for_a_row_that_has_nothing_to_do_with_it():
    """Among near-copies, rare labels that reach a row's best are right at any margin."""
    rng = np.random.default_rng(0)
    shares = 0.1 / np.arange(1, 1001) ** 1.5
    labels = (1000 ** rng.random((4000, 5))).astype(int) - 1
    margins = rng.uniform(-0.7, 0.5, labels.shape)
    hits = rng.random(margins.shape) < np.where(labels < 100, expit(6 * margins), 0.8)
    ranked = Ranked(labels, margins, hits, np.ones(4000), 4000 * shares)
    slopes, offsets, _ = calibrate(ranked, np.ones(margins.shape, bool), shares)
    at_rest = offsets - slopes
    assert at_rest[-1] <= at_rest[0] + 1e-9 < -1
