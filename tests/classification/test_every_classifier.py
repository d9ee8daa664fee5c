import dask
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, LAZY, dense, make
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

CLASSIFIERS = [
    *(mlfs.make_classifier(name, "plain", 0) for name in ("mlm", "vote")),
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
