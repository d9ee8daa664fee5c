from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import CONTAINERS, LAZY, chunked, make
from sklearn import metrics as sk
from sklearn.linear_model import RidgeClassifier

import dask_mlfs as mlfs


def draw(seed=0, n=60, n_labels=6):
    """Truth and predictions with empty and full rows, and scores with ties."""
    rng = np.random.default_rng(seed)
    Y, P = (rng.random((2, n, n_labels)) < rng.uniform(-0.3, 1.2, (n, 1))).astype(int)
    return Y, P, rng.integers(-3, 4, Y.shape) / 2


def assert_like_sklearn(found, Y, P, **options):
    for average in ("micro", "macro", None):
        expected = sk.precision_recall_fscore_support(Y, P, average=average, **options)
        for name, value in zip(("precision", "recall", "f1"), expected, strict=False):
            assert getattr(found, f"{average}_{name}" if average else name) == pytest.approx(value)
    assert found.hamming_loss == pytest.approx(sk.hamming_loss(Y, P))


@given(st.integers(0, 999), st.integers(2, 30), st.sampled_from([2, 5, 80]), st.integers(0, 1))
def test_equal_to_sklearn(seed, n, n_labels, zero):
    Y, P, S = draw(seed, n, n_labels)
    found = mlfs.measure(Y, P, S, zero_division=zero)
    assert_like_sklearn(found, Y, P, zero_division=zero)
    assert found.jaccard == pytest.approx(
        sk.jaccard_score(Y, P, average="samples", zero_division=zero)
    )
    assert found.ranking_loss == pytest.approx(sk.label_ranking_loss(Y, S))
    assert found.coverage == pytest.approx(sk.coverage_error(Y, S))
    ranked = np.take_along_axis(Y, np.argsort(-S, kind="stable"), axis=1)
    assert found.precision_at == pytest.approx(
        {k: ranked[:, :k].sum() / (k * n) for k in (1, 3, 5)}
    )


@given(st.lists(st.tuples(st.sampled_from("bcd"), st.sampled_from(["aa", "b", "c"])), min_size=1))
def test_classes_equal_sklearn(pairs):
    y, predicted = map(list, zip(*pairs, strict=True))
    found = mlfs.measure(y, predicted)
    assert_like_sklearn(found, y, predicted, zero_division=0)
    assert found.jaccard == pytest.approx(sk.accuracy_score(y, predicted))


def test_scores_for_classes_that_the_truth_lacks():
    assert mlfs.metrics.coverage([0, 2], [[3, 2, 1], [3, 2, 1]], classes=[0, 1, 2]) == 2


def test_linjas_convention():
    Y, P, S = draw()
    found, labelled = mlfs.measure(Y, P, S, convention="linja"), Y.any(axis=1)
    assert found.jaccard == pytest.approx(
        sk.jaccard_score(Y, P, average="samples", zero_division=1)
    )
    S = S - 1e-9 * np.arange(S.shape[1])  # Ties rank in the order of the labels.
    assert found.coverage == pytest.approx(sk.coverage_error(Y[labelled], S[labelled]) - 1)
    assert found.ranking_loss == pytest.approx(sk.label_ranking_loss(Y[labelled], S[labelled]))


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_any_container_and_chunking(wrap):
    Y, P, S = draw()
    found = mlfs.measure(wrap(Y), LAZY["dask ragged"](P), wrap(S))
    assert found.summary() == pytest.approx(mlfs.measure(Y, P, S).summary())


@pytest.mark.parametrize("known", [True, False])
def test_shared_tasks_run_once(known):
    (Y, _, S), reads = draw(), Counter()
    scores = chunked(S, [20, 40], np.asarray, known, reads)
    found = mlfs.measure(chunked(Y, [20, 40], known=known), scores > 0, scores)
    assert reads == {0: 1, 20: 1}
    assert found.summary() == pytest.approx(mlfs.measure(Y, S > 0, S).summary())


def test_on_a_cluster(client):
    data = draw()
    found = mlfs.measure(*map(LAZY["dask unknown"], data))
    assert_like_sklearn(found, *data[:2])


def test_as_a_scorer():
    X, Y = make()
    model = RidgeClassifier().fit(X, Y)
    scorer = sk.make_scorer(mlfs.metrics.f1, average="macro")
    assert scorer(model, X, Y) == pytest.approx(sk.get_scorer("f1_macro")(model, X, Y))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (([[0, 1]],), "nothing to compare"),
        (([[0, 1]], [[0, 1], [1, 1]]), "inconsistent"),
        (([[0, 1]], [1]), "Y_pred is 1-D"),
        (([[0, 1]], None, [[0, 1, 2]]), "scores must be"),
        (([[0, 1]], None, [[0, np.nan]]), "NaN"),
        ((["a"], [1]), "text and numbers"),
    ],
)
def test_bad_input(inputs, message):
    with pytest.raises(ValueError, match=message):
        mlfs.measure(*inputs)
