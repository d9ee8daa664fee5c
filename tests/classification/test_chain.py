import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, chunked, make
from scipy.sparse import csr_array
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import dask_mlfs as mlfs


@pytest.mark.parametrize("kind", KINDS)
def test_svm_links_are_scikit_learns(kind):
    X, Y = make(kind)
    weights = mlfs.ChainClassifier("svm", C=0.7).fit(X, Y).svm_weights_
    for label, link in enumerate(ClassifierChain(LinearSVC(C=0.7, tol=1e-9)).fit(X, Y).estimators_):
        expected = np.insert(link.coef_[0], 24, link.intercept_)
        assert_allclose(weights[:, label], np.pad(expected, (0, 4 - label)), atol=0.01)


@pytest.mark.parametrize(
    ("base", "theirs", "kind"),
    [
        ("nb", BernoulliNB(), "tfidf"),
        ("knn", KNeighborsClassifier(), "dense"),
        (LogisticRegression(), LogisticRegression(), "mixed"),
    ],
)
def test_scores_are_scikit_learns(base, theirs, kind, client):
    (X, Y), (test, _) = make(kind), make(kind, seed=1)
    ours = mlfs.ChainClassifier(base).fit(chunked(X, [90, 70], np.asarray), Y)
    assert_allclose(
        ours.predict_proba(test), ClassifierChain(theirs).fit(X, Y).predict_proba(test), atol=1e-9
    )


def test_bayes_on_levels_is_categorical_and_exact_in_little_memory(small_memory):
    X, Y = make("dense", n=600)
    X = np.clip(X.round(), -1, 2) + 1
    ours = mlfs.ChainClassifier("nb").fit(chunked(X, [100] * 6), Y[:, :1]).predict_proba(X)
    assert_allclose(
        logit(ours[:, 0]), logit(CategoricalNB().fit(X, Y[:, 0]).predict_proba(X)[:, 1])
    )


def test_a_vote_is_the_majority():
    (X, Y), (test, _) = make(), make(seed=1)
    *votes, majority = (
        mlfs.ChainClassifier(base).fit(X, Y).predict(test)[:, 0]
        for base in ("svm", "knn", "nb", "vote")
    )
    assert set(sum(votes)) == {0, 1, 2, 3}
    assert_array_equal(majority, sum(votes) >= 2)


def test_rows_that_do_not_fit_are_sampled_by_stratum_with_a_warning(monkeypatch):
    monkeypatch.setattr("dask_mlfs._passes.classification.chain._NEIGHBOUR_BYTES", 12_000)
    X, Y = make("counts", n=1000)
    with pytest.warns(UserWarning, match="stratified sample of .* of the 1,000 rows"):
        model = mlfs.ChainClassifier("knn", random_state=0).fit(csr_array(X), Y)
    assert model.neighbours_.shape[0] == model.n_rows_used_ < 1000
    assert abs(model.neighbour_labels_[:, 3].sum() - Y[:, 3].mean() * model.n_rows_used_) <= 1
