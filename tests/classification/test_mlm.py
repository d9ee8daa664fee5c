import dask
import numpy as np
import pytest
from direct_mlm import DirectMLM
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, chunked, make
from sklearn.metrics import jaccard_score

import dask_mlfs as mlfs
from dask_mlfs.classification import _mlm


def assert_as_direct(model, direct, X):
    assert_allclose([model.alpha_, model.power_], [direct.alpha, direct.power])
    assert_allclose(model.ranking_losses_[:20], direct.losses[:20], atol=1e-9)
    # At higher powers some scores lie within rounding of 1, where the order of a sum decides ties.
    assert_allclose(model.ranking_losses_, direct.losses, atol=0.01)
    assert_allclose(model.threshold_, direct.threshold, atol=1e-6)
    assert_allclose(model.predict_proba(X), direct.predict_proba(X), atol=1e-6)


@given(st.sampled_from(KINDS), st.lists(st.integers(0, 170), max_size=5), st.booleans())
def test_any_chunking_equals_the_direct_formulas(kind, cuts, known):
    X, Y = make(kind)
    X, Y = np.vstack([X, X[:10]]), np.vstack([Y, Y[5:15]])
    lazy = chunked(X, np.diff([0, *sorted(cuts), 170]), known=known)
    assert_as_direct(mlfs.MLMLMClassifier().fit(lazy, Y), DirectMLM().fit(X, Y), make(kind, 1)[0])


@pytest.mark.parametrize("selection", ["random", "stratified", "spread"])
def test_fewer_references(selection, client):
    X, Y = make()
    model = mlfs.MLMLMClassifier(30, reference_selection=selection, random_state=0)
    references = model.fit(chunked(X, [100, 60]), Y).references_.toarray()
    assert len({tuple(row) for row in references} & {tuple(row) for row in X}) == 30
    assert model.powers_[-1] == 512
    assert_as_direct(model, DirectMLM().fit(X, Y, references, model.powers_), make(seed=1)[0])
    assert_array_equal(model.fit(X, Y).references_.toarray(), references)


def test_tiles_and_sweeps_change_nothing(monkeypatch):
    X, Y = make()
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 500_000)
    assert_as_direct(mlfs.MLMLMClassifier().fit(X, Y), DirectMLM().fit(X, Y), X)


def test_large_data_is_bounded_and_still_learned(monkeypatch):
    monkeypatch.setattr(_mlm, "_MOST_REFERENCES", 300)
    data = mlfs.datasets.make_text(9000, vectorized=True)
    X, Y = dask.compute(data.X, data.Y)
    model = mlfs.MLMLMClassifier(random_state=0).fit(X[:8000], Y[:8000])
    assert (model.n_references_, model.n_label_sets_, model.n_tuning_rows_) == (300, 300, 6000)
    assert jaccard_score(Y[8000:], model.predict(X[8000:]), average="micro") > 0.5


def test_feature_weights_scale_the_distances():
    X, Y = make()
    weights = np.sqrt(mlfs.score_features(X, Y, "fscore"))
    scaled = X * np.sqrt(weights / weights.mean())
    expected = DirectMLM().fit(scaled, Y).predict_proba(scaled)
    for given_as in (weights, "fscore"):
        model = mlfs.MLMLMClassifier(feature_weights=given_as).fit(X, Y)
        assert_allclose(model.predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize("power", [None, 1e6])
def test_degenerate_data_gives_finite_scores(power):
    X, Y = make()
    model = mlfs.MLMLMClassifier(power=power)
    for rows in (np.zeros_like(X), np.tile(X[:2], (80, 1)), X[:, 1:2] * 1e9, X + 1e9):
        assert np.isfinite(model.fit(rows, Y).predict_proba(rows)).all()
    for one_set in ([1, 0, 1], [1, 1, 1], [0, 0, 0]):
        with pytest.raises(ValueError, match="No label varies"):
            model.fit(X, [one_set] * 160)


def test_work_that_cannot_fit_is_refused(small_memory):
    with pytest.raises(MemoryError, match="Lower n_references"):
        mlfs.MLMLMClassifier("all").fit(*make())


def test_enron_gives_the_authors_values(real_data):
    train, test = (
        mlfs.read(real_data / f"mulan/enron/enron-{part}.arff") for part in ("train", "test")
    )
    X, Y = mlfs.drop_duplicates(train.X, train.Y)
    model = mlfs.MLMLMClassifier().fit(X, Y)
    assert_allclose(
        [model.power_, model.threshold_, model.alpha_], [13.93, 0.1612, 2.2361], rtol=1e-3
    )
    found = mlfs.measure(
        test.Y, model.predict(test.X), model.predict_proba(test.X), convention="linja"
    )
    assert_allclose([found.jaccard, found.ranking_loss], [0.4724, 0.0813], atol=1e-4)
