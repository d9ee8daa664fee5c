"""From raw text to tags, with no options."""

from dataclasses import replace

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs
from dask_mlfs.cli import main
from dask_mlfs.tagging import _fit


def dataset(texts, Y):
    X, Y = da.from_array(np.array(texts, object), 500), da.from_array(Y, (500, -1))
    return mlfs.Dataset(X, Y.map_blocks(csr_array), [], [f"tag{at}" for at in range(Y.shape[1])])


def test_the_command_and_the_function_make_one_tagger(tmp_path):
    assert main(["train", "demo", "-o", str(tmp_path / "command")]) == 0
    mlfs.save_model(mlfs.train(mlfs.datasets.make_text()), tmp_path / "function")
    assert (tmp_path / "command").read_bytes() == (tmp_path / "function").read_bytes()


@pytest.mark.parametrize("classifier", ["linear", "svm", "mlm"])
def test_a_tagger_holds_only_its_terms_and_tags_a_corpus_as_it_tags_text(classifier, tmp_path):
    data = mlfs.datasets.make_text(300)
    corpus = mlfs.vectorize(data, mlfs.make_vectorizer(data.X))
    selector = mlfs.DMMCEFS(n_features_to_select=40, random_state=0)
    mlfs.save_model(mlfs.train(corpus, selector, mlfs.make_classifier(classifier)), tmp_path / "m")
    model = mlfs.load_model(tmp_path / "m")
    assert model[0].terms_.tolist() == selector.get_feature_names_out(corpus.feature_names).tolist()
    whole, own = selector.report(corpus.feature_names), model[1].report(model[0].terms_)
    assert own[["rank", "name", "labels"]].equals(whole[["rank", "name", "labels"]])
    from_text, from_terms = (
        mlfs.tag(each, model, scores=True).read_pandas() for each in (data, corpus)
    )
    assert list(map(list, from_text["labels"])) == list(map(list, from_terms["labels"]))
    assert_allclose(np.concatenate(from_text["scores"]), np.concatenate(from_terms["scores"]), 1e-4)
    assert mlfs.measure(data.Y, model.predict(data.X)).micro_f1 > 0.7


@pytest.mark.parametrize("classifier", mlfs.classification.CLASSIFIERS)
def test_a_document_with_no_known_term_gets_no_tag(classifier):
    data = dataset(["rye loaf", "green leaf"] * 15, np.eye(2, dtype=int)[[0, 1] * 15])
    model = mlfs.train(data, mlfs.DMMCEFS(), mlfs.make_classifier(classifier))
    new = dataset(["", "zzz", "a rye loaf"], np.zeros((3, 2), int))
    assert model.predict(new.X).compute().tolist() == [[0, 0], [0, 0], [1, 0]]
    assert mlfs.tag(new, model).read_all()["labels"].to_pylist() == [[], [], ["tag0"]]


@pytest.mark.parametrize("many_rows", [0, 10**6])
def test_scores_on_noise_stay_near_the_base_rate_as_the_selector_leaks_nothing(
    many_rows, monkeypatch
):
    monkeypatch.setattr(_fit, "MANY_ROWS", many_rows)
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in row) for row in rng.integers(8000, size=(4000, 30))]
    data = dataset(texts[:3000], (rng.random((3000, 3)) < 0.3).astype(int))
    steps = mlfs.TextVectorizer(), mlfs.DMMCEFS(n_features_to_select=600), mlfs.LinearClassifier()
    assert np.abs(mlfs.train(data, *steps).predict_proba(texts[3000:]) - 0.3).mean() < 0.05
    leaky = make_pipeline(*steps).fit(data.X, data.Y)
    assert np.abs(leaky.predict_proba(texts[3000:]) - 0.3).mean() > 0.1


def test_copies_of_a_document_do_not_make_its_scores_sure():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in row) for row in rng.integers(3000, size=(1500, 30))]
    Y = (rng.random((1000, 3)) < 0.3).astype(int)
    model = mlfs.train(dataset(texts[:1000] * 4, np.tile(Y, (4, 1))))
    assert np.abs(model.predict_proba(texts[1000:]) - 0.3).mean() < 0.08


def test_pairs_and_pieces_are_for_scarce_text_and_a_selector_that_can_use_them():
    def subwords(texts, *selector, **parameters):
        vectorizer = mlfs.make_vectorizer(texts, *selector, **parameters)
        assert vectorizer.pieces == (vectorizer.ngram_range == (1, 2))
        return vectorizer.pieces

    short, long = "word " * 20, "word " * 200
    assert subwords([short] * 100_000)
    assert subwords([long] * 100, mlfs.DMMCEFS())
    assert not subwords([long] * 10_000)
    assert not subwords([short] * 700_000)
    assert not subwords([short], mlfs.FilterSelector())
    assert not subwords([short], analyzer="word")


def test_a_corpus_of_other_terms_is_refused():
    data = mlfs.datasets.make_text(100)
    with pytest.raises(mlfs.ReadError, match=r"pieces=True, ngram_range.*raw text"):
        mlfs.tag(mlfs.vectorize(data), mlfs.train(data))


def test_a_pipeline_as_a_step_is_trained_as_its_steps_are():
    data = mlfs.datasets.make_text(200)
    steps = mlfs.make_selector("chi2", 20, 0), mlfs.LinearClassifier()
    nested = mlfs.train(data, make_pipeline(*steps))[0].terms_
    assert_array_equal(nested, mlfs.train(data, *steps)[0].terms_)


def test_frames_keep_their_names_while_rows_are_held_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("pqrs"))
    Y = pd.DataFrame({"high": X["p"] > 0, "low": X["q"] < 0}).astype(int)
    model = make_pipeline(mlfs.DMMCEFS(n_features_to_select=2), mlfs.LinearClassifier())
    found = mlfs.evaluate(model, X[:400], Y[:400], test=(X[400:], Y[400:]))
    assert found.folds["micro_f1"][0] > 0.9


@pytest.mark.slow
def test_real_text_is_tagged_well_and_the_same_on_a_cluster(real_data, request):
    source = real_data / "corpora/semeval-hindi-train.parquet"
    model = mlfs.train(mlfs.read(source))
    test = mlfs.read(real_data / "corpora/semeval-hindi-test.parquet", like=model)
    test = replace(test, X=test.X.compute())
    assert mlfs.measure(test.Y, model.predict(test.X)).micro_f1 > 0.7
    request.getfixturevalue("client")
    other = mlfs.train(mlfs.read(source, block_size=50_000))
    assert_array_equal(other.predict(test.X), model.predict(test.X))
