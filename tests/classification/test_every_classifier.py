import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, LAZY, dense, make
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

CLASSIFIERS = [
    *(mlfs.make_classifier(name, "plain", 0) for name in ("mlm", "vote")),
    mlfs.LinearClassifier(thresholds="plain"),
    mlfs.AdaBoostMHClassifier(10),
    mlfs.ChainClassifier("svm", thresholds="tuned", random_state=0),
    mlfs.ChainClassifier(LogisticRegression(tol=1e-10)),
]


@pytest.fixture(params=CLASSIFIERS, ids=repr)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize("container", ["csr_matrix", "sparse.COO", "pandas", *LAZY])
def test_every_container(model, container, no_compute):
    X, Y = make()
    wrap = CONTAINERS[container]
    expected = clone(model).fit(X, Y)
    wrapped = wrap(X)
    model.fit(wrapped, wrap(Y))
    with no_compute() if container in LAZY else dask.config.set():
        answers = (
            model.predict_proba(wrapped),
            model.predict(wrapped),
            model.predict_top(wrapped, 2),
        )
    scores, predicted, top = map(dense, answers)
    assert_allclose(scores, expected.predict_proba(X), atol=1e-6)
    assert_array_equal(predicted, expected.predict(X))
    assert_array_equal(np.take_along_axis(scores, top, 1), np.sort(scores)[:, :-3:-1])


def test_rows_in_memory_with_labels_in_dask(model):
    X, Y = make()
    expected = clone(model).fit(X, Y).predict_proba(X)
    assert_allclose(model.fit(X, da.from_array(Y, (50, -1))).predict_proba(X), expected, atol=1e-6)


def test_three_documents_in_a_pipeline(model):
    texts, Y = ["oil price", "wheat price", "oil and wheat"], [[1, 0], [0, 1], [1, 1]]
    pipeline = make_pipeline(mlfs.TextVectorizer(), mlfs.DMMCEFS(), model).fit(texts, Y)
    assert pipeline.predict(texts).shape == (3, 2)


def test_a_label_with_no_positives_is_never_predicted(model):
    X, Y = make()
    model.fit(X, np.insert(Y, 1, 0, axis=1))
    assert not model.predict(X)[:, 1].any()
    assert 1 not in model.predict_top(X, 4)


@pytest.mark.parametrize("names", [(0, 1), ("ham", "spam"), ("good", "bad")])
def test_one_label_is_the_binary_classifier(model, names):
    X, Y = make()
    names, test = np.array(names), make(seed=1)[0]
    expected = clone(model).fit(X, Y[:, :1]).predict(test)[:, 0]
    assert 0 < expected.mean() < 1
    assert_array_equal(model.fit(X, names[Y[:, 0]]).predict(test), names[expected])


def test_two_classes_agree_in_every_answer(model):
    X, Y = make()
    y = np.where(Y[:, 0], "bad", "good")
    model.fit(X, y)
    assert_array_equal(model.classes_[model.predict_top(X, 1)[:, 0]], model.predict(X))
    mostly_bad = np.r_[np.flatnonzero(y == "bad"), np.flatnonzero(y == "good")[:50]]
    assert model.tune_thresholds(X[mostly_bad], y[mostly_bad]).score(X, y) > 0.6
    with pytest.raises(ValueError, match="No label varies"):
        clone(model).fit(X, ["only"] * 160)


def test_labels_are_matched_whatever_their_coding_or_order():
    X, Y = make()
    named = pd.DataFrame(Y, columns=list("pqrs"))
    model = mlfs.ChainClassifier().fit(X, named)
    assert (
        model.score(X, 2 * Y - 1) == model.score(X, named[list("srqp")]) == model.score(X, Y) > 0.3
    )
    found = [
        mlfs.evaluate(model, X, named[list(order)], cv="prefit").labels
        for order in ("pqrs", "srqp")
    ]
    assert found[0].equals(found[1])
    assert mlfs.measure(named, named[list("srqp")]).micro_f1 == 1


@pytest.mark.parametrize("scale", [1e-9, 1, 1e20])
@pytest.mark.parametrize("base", ["svm", "nb"])
def test_the_scale_of_the_features_does_not_matter(base, scale):
    _, Y = make(n=400)
    X = scale * np.random.default_rng(1).normal(4 * Y, 0.5)
    assert (
        mlfs.ChainClassifier(base).fit(X[:200], Y[:200]).predict(X[200:]) == Y[200:]
    ).mean() > 0.93
