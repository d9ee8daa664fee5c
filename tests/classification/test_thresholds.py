import numpy as np
import pytest
from sklearn.metrics import f1_score

import dask_mlfs as mlfs


@pytest.fixture(scope="module")
def weak():
    """Labels that are rare and hard, so that a threshold of a half tags little."""
    rng = np.random.default_rng(0)
    Y = np.eye(10, dtype=int)[rng.integers(0, 10, 2400)]
    return rng.poisson(0.3 + 0.6 * np.tile(Y, 2)), Y


@pytest.mark.parametrize("name", ["svm", "adaboost", "nb"])
def test_tuning_beats_the_plain_threshold_on_new_rows(weak, name):
    X, Y = weak

    def score(model):
        return f1_score(Y[1600:], model.predict(X[1600:]), average="micro")

    tuned = mlfs.make_classifier(name, "tuned", 0).fit(X[:1600], Y[:1600])
    plain = mlfs.make_classifier(name, "plain", 0).fit(X[:1000], Y[:1000])
    before = score(plain)
    assert score(tuned) > before + 0.05
    assert tuned.predict(X).any(axis=1).all()
    assert score(plain.tune_thresholds(X[1000:1600], Y[1000:1600])) > before + 0.02


def test_rows_may_stay_bare_if_training_rows_are(weak):
    X, Y = weak
    model = mlfs.MLMLMClassifier(thresholds="tuned").fit(X[:500], Y[:500, :3])
    assert not model.predict(X[500:]).any(axis=1).all()
    assert len(set(model.thresholds_)) > 1
