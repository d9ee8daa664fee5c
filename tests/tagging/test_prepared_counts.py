"""A corpus that was prepared as counts gives the linear tagger that its raw text would give."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

TEXT, NEW_TEXT = (mlfs.datasets.make_text(size, random_state=0) for size in (400, 60))


def tfidf():
    return mlfs.TextVectorizer(weighting="tfidf", sublinear_tf=True)


def steps():
    return mlfs.make_selector("chi2", 60), mlfs.LinearClassifier()


@pytest.fixture(scope="module")
def counts():
    return mlfs.vectorize(TEXT)


def test_train_gives_the_model_of_the_raw_text(counts):
    found, expected = mlfs.train(counts, *steps()), mlfs.train(TEXT, tfidf(), *steps())
    assert found[0].state() == expected[0].state()
    scores = [model.predict_proba(NEW_TEXT.X).compute() for model in (found, expected)]
    np.testing.assert_allclose(*scores, atol=1e-9)
    assert mlfs.tag(counts, found).read_all() == mlfs.tag(TEXT, found).read_all()


@pytest.mark.parametrize("how", [{"cv": 2}, {"test": NEW_TEXT}], ids=["folds", "test"])
def test_evaluate_measures_that_model(counts, how):
    found = mlfs.evaluate(make_pipeline(*steps()), counts, **how)
    expected = mlfs.evaluate(make_pipeline(*steps()), mlfs.vectorize(TEXT, tfidf()), **how)
    np.testing.assert_allclose(found.labels["f1"], expected.labels["f1"])


def test_compare_measures_that_model(counts):
    options = {"methods": "chi2", "n_features": 60, "baselines": (), "cv": 2}
    found = mlfs.compare(counts, **options)
    expected = mlfs.compare(mlfs.vectorize(TEXT, tfidf()), **options)
    np.testing.assert_allclose(found.folds["micro_f1"], expected.folds["micro_f1"])


def test_other_classifiers_get_the_counts(counts):
    assert mlfs.train(counts, mlfs.ChainClassifier("nb"))[0].weighting == "count"
