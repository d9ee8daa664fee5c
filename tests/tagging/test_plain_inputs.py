"""Strings, lists of tags and frames, as people have them."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

X = np.array([[3, 0], [3, 3], [0, 3], [0, 0]])
TAGS = [["b"], ["b", "a", "b"], ["a"], []]
INDICATORS = [[0, 1], [1, 1], [1, 0], [0, 0]]
TEXTS = ["oil fell", "wheat rose", "oil and wheat"]
TOPICS = [["fuel"], ["food"], ["food", "fuel"]]


def lazily(rows):
    return da.from_array(np.fromiter(rows, object), 1)


def each_as(kind):
    return lambda rows: list(map(kind, rows))


@pytest.mark.parametrize(
    "wrap", [list, each_as(set), each_as(tuple), each_as(np.array), pd.Series, pl.Series, lazily]
)
def test_lists_of_tags_as_y(wrap):
    model = mlfs.LinearClassifier().fit(X, wrap(TAGS))
    assert model.label_names_.tolist() == ["a", "b"]
    assert model.predict(X).tolist() == INDICATORS
    assert model.score(X[[0, 2]], wrap([["b"], ["b"]])) == 0.5


def test_lists_of_tags_on_a_cluster(client):
    assert mlfs.LinearClassifier().fit(X, lazily(TAGS)).predict(X).tolist() == INDICATORS


def test_tags_may_be_numbers():
    model = mlfs.LinearClassifier().fit(X, [[10], [9, 10], [9], []])
    assert (model.label_names_.tolist(), model.predict(X).tolist()) == (["9", "10"], INDICATORS)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([["a"], None, ["b"], []], "None at row 1"),
        ([["a"], ["a", None], ["b"], []], "at row 1"),
        (lazily([["a"], "ab", ["b"], []]), "mixes lists"),
        ([[], [], [], []], "No row"),
        (dd.from_pandas(pd.Series(TAGS), 2), "turned into text"),
    ],
)
def test_bad_lists_of_tags(y, message):
    with pytest.raises(ValueError, match=message):
        mlfs.LinearClassifier().fit(X, y)


@pytest.fixture(scope="module")
def news():
    return mlfs.read(pd.DataFrame({"text": TEXTS * 6, "tags": TOPICS * 6}))


@pytest.fixture(scope="module")
def tagger(news):
    return mlfs.train(news, mlfs.LinearClassifier())


def tags(texts, model):
    return list(map(sorted, mlfs.tag(texts, model).read_all()["labels"].to_pylist()))


@pytest.mark.parametrize(
    "wrap",
    [list, iter, np.array, pd.Series, pl.Series, lambda rows: dd.from_pandas(pd.Series(rows), 2)],
)
def test_tag_takes_strings(tagger, wrap):
    assert tags(wrap(TEXTS), tagger) == TOPICS


def test_tag_takes_one_string_or_none(tagger):
    assert tags("oil fell", tagger) == [["fuel"]]
    assert tags([], tagger) == []


def test_evaluate_and_compare_take_a_dataset_or_lists(news):
    model = make_pipeline(mlfs.TextVectorizer(), mlfs.LinearClassifier())
    for given in ([news], [TEXTS * 6, TOPICS * 6]):
        labels = mlfs.evaluate(model, *given, cv=2).labels
        assert labels[["label", "f1", "support"]].values.tolist() == [
            ["food", 1, 12],
            ["fuel", 1, 12],
        ]
        found = mlfs.compare(
            *given, methods="chi2", n_features=4, classifiers="nb", cv=2, baselines=[]
        )
        assert found.folds["micro_f1"].tolist() == [1, 1]


def test_test_rows_may_have_other_tags(tagger):
    found = mlfs.evaluate(tagger, ["oil fell", "oil fell"], [["fuel"], ["gas"]], cv="prefit")
    assert found.labels.set_index("label")["recall"].to_dict() == {"food": 0, "fuel": 1, "gas": 0}


@pytest.mark.parametrize("weighting", ["count", "tfidf"])
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_set_output_in_a_pipeline(library, weighting):
    selector = mlfs.FilterSelector("chi2", n_features_to_select=2, include=["wheat", "oil"])
    plain = make_pipeline(mlfs.TextVectorizer(weighting=weighting), selector)
    expected = plain.fit_transform(TEXTS, TOPICS).toarray()
    framed = clone(clone(plain).set_output(transform=library.__name__))
    texts = pd.Series(TEXTS, index=[5, 3, 1])
    for found in (framed.fit_transform(texts, TOPICS), framed.transform(texts)):
        assert isinstance(found, library.DataFrame)
        assert list(found.columns) == ["oil", "wheat"]
        np.testing.assert_allclose(found.to_numpy(), expected)
        assert library is pl or found.index.equals(texts.index)


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_tagger_is_the_same_with_frames_as_the_global_output(news):
    def scores():
        model = mlfs.train(news, mlfs.make_selector("chi2", 3), mlfs.LinearClassifier())
        return model.predict_proba(TEXTS), tags(TEXTS, model)

    expected = scores()
    with config_context(transform_output="pandas"):
        found = scores()
    np.testing.assert_allclose(found[0], expected[0])
    assert found[1] == expected[1]


@pytest.mark.parametrize(
    "function", [mlfs.train, mlfs.vectorize, mlfs.reduce, mlfs.transform, mlfs.write]
)
def test_a_frame_in_the_place_of_a_dataset_points_to_read(function):
    frame = pd.DataFrame({"text": ["oil rose"], "labels": [["fuel"]]})
    with pytest.raises(ValueError, match=r"takes a Dataset, not a DataFrame\. mlfs\.read"):
        function(frame, None)
