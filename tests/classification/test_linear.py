from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, chunked, make
from scipy.optimize import minimize
from scipy.sparse import csr_array, issparse
from scipy.special import expit

import dask_mlfs as mlfs
from dask_mlfs._core.classification.calibration import USUAL_SLOPE
from dask_mlfs._passes.classification import shards, svm


def direct_margins(X, y, cost, weights, balance, bias_scale=1):
    """The documented objective, minimised over the weights themselves."""
    sides = np.array([weights @ (1 - y), weights @ y])
    costs = weights * cost * ((sides.max() / sides) ** balance)[y]
    signs, prior = 2 * y - 1, 1 if sides[1] > sides[0] else -1
    inputs = np.column_stack([X, np.full(len(X), bias_scale)])

    def objective(w):
        slack = np.maximum(1 - signs * (inputs @ w + prior), 0)
        return w @ w / 2 + costs @ slack**2, w - 2 * (costs * slack * signs) @ inputs

    found = minimize(objective, np.zeros(inputs.shape[1]), jac=True, method="BFGS", tol=1e-10)
    return inputs @ found.x + prior


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "_SHARD_SIZE", 2000)


@pytest.fixture(scope="module")
def terms():
    data = mlfs.datasets.make_matrix(6000, 400, 12, terms_per_row=15)
    X, Y = dask.compute(data.X, data.Y)
    return X[:3000], Y[:3000].toarray(), X[3000:], Y[3000:].toarray()


@pytest.mark.parametrize("balance", [0, 0.5])
@pytest.mark.parametrize("kind", KINDS)
def test_the_solver_equals_a_direct_one(kind, balance):
    X, Y = make(kind, n=120, n_labels=11)
    Y[:, 0] = 1 - Y[:, 0]
    weights = np.random.default_rng(0).integers(0, 4, 120) / 2
    model = mlfs.LinearClassifier(0.3, scale="none", balance=balance).fit(X, Y, weights)
    expected = np.column_stack([direct_margins(X, y, 0.3, weights, balance) for y in Y.T])
    assert_allclose(model.decision_function(X) / USUAL_SLOPE, expected, atol=0.02)


def test_groups_of_shards_reach_the_same_optimum(monkeypatch):
    monkeypatch.setattr(shards, "_SHARD_SIZE", 250)
    monkeypatch.setattr(svm, "_MOST_EPOCHS", 150)
    X, Y = make("tfidf", n=120)
    model = mlfs.LinearClassifier(0.1, scale="none", balance=0).fit(X, Y)
    expected = np.column_stack([direct_margins(X, y, 0.1, np.ones(120), 0) for y in Y.T])
    assert_allclose(model.decision_function(X) / USUAL_SLOPE, expected, atol=0.02)


def test_terms_are_scaled_to_length_one_and_lose_only_small_weights(terms):
    X, Y = terms[0][:140], terms[1][:140, :3]
    model = mlfs.LinearClassifier(1).fit(X, Y)
    rows = X.toarray() / np.linalg.norm(X.toarray(), axis=1, keepdims=True)
    expected = np.column_stack([direct_margins(rows, y, 1, np.ones(140), 0.3, 0.3) for y in Y.T])
    assert issparse(model.coef_)
    assert model.coef_.nnz < 0.7 * 3 * len(np.unique(X.indices))
    assert_allclose(
        model.decision_function(7 * X), rows @ model.coef_.T + model.intercept_, atol=1e-5
    )
    assert np.abs(model.decision_function(X) / USUAL_SLOPE - expected).mean() < 0.06


def test_the_model_does_not_depend_on_the_machine(terms, small_shards, monkeypatch):
    monkeypatch.setattr(svm, "_CHEAP_WORK", 0)
    X, Y, test, _ = terms
    expected = mlfs.LinearClassifier().fit(X, Y)
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 600_000)
    with dask.config.set(num_workers=5):
        model = mlfs.LinearClassifier().fit(chunked(X, [200] * 11 + [800]), Y)
    assert_allclose(model.predict_proba(test), expected.predict_proba(test), atol=1e-9)
    assert_array_equal(model.thresholds_, expected.thresholds_)


def test_rows_that_are_sorted_by_label_train_as_well(terms, small_shards, monkeypatch):
    monkeypatch.setattr(svm, "_CHEAP_WORK", 0)
    X, Y, test, truth = terms
    mixed, by_label = (
        mlfs.measure(truth, mlfs.LinearClassifier().fit(X[order], Y[order]).predict(test)).micro_f1
        for order in (np.arange(len(Y)), np.lexsort(Y.T))
    )
    assert by_label > mixed - 0.01 > 0.5


def test_many_equal_rows_give_their_share_of_each_label():
    rng = np.random.default_rng(0)
    X, shares = rng.integers(2, size=(300_000, 1)), np.array([[0.1, 0.6], [0.3, 0.2]])
    model = mlfs.LinearClassifier().fit(X, rng.random((300_000, 2)) < shares[X[:, 0]])
    assert_allclose(model.predict_proba([[0], [1]]), shares, atol=0.06)


def test_one_label_keeps_every_worker_busy(terms, small_shards, client, monkeypatch):
    monkeypatch.setattr(svm, "_CHEAP_WORK", 0)
    X, Y, test, _ = terms
    client.get_task_stream()
    with dask.config.set(scheduler="sync"):
        expected = mlfs.LinearClassifier().fit(X, Y[:, :1]).predict_proba(test)
    before = len(client.get_task_stream())
    model = mlfs.LinearClassifier().fit(chunked(X, [500] * 6), Y[:, :1])
    tasks = client.get_task_stream()[before:]
    assert len(Counter(task["worker"] for task in tasks if "stream" in str(task["key"]))) == 2
    assert_allclose(model.predict_proba(test), expected, atol=1e-3)


@pytest.mark.parametrize("name", ["linear", "svm"])
def test_every_row_counts_in_little_memory(name, small_memory):
    X, Y = np.eye(600, 300, dtype=int), np.zeros((600, 2), int)
    Y[:300:2, 0] = Y[1:300:2, 1] = 1
    model = mlfs.make_classifier(name, "plain", 0).fit(chunked(X, [100] * 6), Y)
    weights = model.coef_.toarray().T if name == "linear" else model.svm_weights_[:300]
    assert_array_equal(weights > 0.2 * weights.max(), Y[:300])


@pytest.mark.parametrize("shape", ["terms", "dense"])
def test_scores_are_probabilities(shape, terms):
    X, Y, test, truth = terms
    if shape == "dense":
        rng = np.random.default_rng(0)
        X, test = rng.normal(1e6, [1, 10, 100, 1], (2, 5000, 4))
        Y, truth = (
            rng.random((5000, 4)) < expit((a - 1e6) / [1, 5, 300, 0.5] - 2) for a in (X, test)
        )
    model = mlfs.LinearClassifier().fit(X, Y)
    scores, decisions = model.predict_proba(test).ravel(), model.decision_function(test).ravel()
    errors = np.bincount((scores * 10).astype(int), scores - truth.ravel())
    assert np.abs(errors).sum() / len(scores) < 0.02
    assert scores.std() > 0.15
    assert (np.diff(scores[decisions.argsort()]) >= 0).all()
    assert_array_equal(scores > 0.5, decisions > 0)


def test_weights_shift_the_probabilities_and_zero_removes_a_row(terms):
    X, Y, test, _ = terms
    plain = mlfs.LinearClassifier().fit(X, Y).predict_proba(test)[:, 0].mean()
    heavy = mlfs.LinearClassifier().fit(X, Y, da.from_array(1 + 9 * Y[:, 0], 700))
    assert heavy.predict_proba(test)[:, 0].mean() > plain + 0.05
    without = mlfs.LinearClassifier().fit(X, Y, 1 - Y[:, 0])
    assert not without.predict(test)[:, 0].any()


@pytest.mark.parametrize("name", ["linear", "svm", "nb"])
def test_a_row_with_no_term_gets_no_label(name, terms):
    X, Y, test, _ = terms
    model = mlfs.make_classifier(name, random_state=0).fit(X[Y.any(axis=1)], Y[Y.any(axis=1)])
    assert model.at_least_one_
    assert model.predict(test[:50]).any(axis=1).all()
    assert not model.predict(csr_array((1, 400))).any()


@pytest.mark.parametrize("name", ["linear", "svm"])
def test_zeros_that_always_have_a_label_keep_it(name):
    X = np.random.default_rng(0).random((400, 30)) < 0.05
    Y = np.column_stack([X[:, :3].any(axis=1), ~X[:, :3].any(axis=1)])
    assert mlfs.make_classifier(name, "plain").fit(X, Y).predict(X & False)[:, 1].all()


def test_zeros_are_a_point_like_any_other_among_measurements():
    X = np.arange(-20, 20.0)[:, None]
    assert mlfs.LinearClassifier().fit(X, (X > -10).astype(int)).predict([[0]]).tolist() == [[1]]


@pytest.mark.parametrize(
    ("parameters", "weights", "message"),
    [
        ({"C": 0}, None, "C, unless"),
        ({"scale": "unit"}, None, "scale must be"),
        ({"balance": 2}, None, "balance must be"),
        ({}, [1] * 159, "sample_weight has 159"),
        ({}, [1] * 159 + [-1], "-1.0 at row 159"),
        ({}, [np.nan] * 160, "nan at row 0"),
        ({}, [0] * 160, "zero for every row"),
    ],
)
def test_mistakes_are_named(parameters, weights, message):
    with pytest.raises(ValueError, match=message):
        mlfs.LinearClassifier(**parameters).fit(*make(), weights)


def test_values_that_the_solver_cannot_hold_are_refused():
    X, Y = make()
    with pytest.raises(ValueError, match="beyond"):
        mlfs.LinearClassifier(scale="none").fit(1e30 * X, Y)
