import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import dask_mlfs as mlfs
from dask_mlfs.cli import main


def dataset(X, Y):
    features = [f"f{at}" for at in range(X.shape[1])]
    labels = [f"l{at}" for at in range(Y.shape[1])]
    return mlfs.Dataset(da.from_array(X, (70, -1)), da.from_array(Y, (70, -1)), features, labels)


@pytest.fixture(scope="module")
def counts():
    """Label 0 never meets feature 0, label 3 is empty, and feature 1 is too."""
    random = np.random.default_rng(0)
    X = random.poisson(np.linspace(0.5, 0.01, 30), (200, 30))
    Y = (random.random((200, 4)) < [0.4, 0.1, 0.02, 0]).astype(np.int8)
    X[Y[:, 0] == 1, 0] = X[:, 1] = 0
    return X, Y


def assert_direct(found, present, Y, n):
    for label in np.flatnonzero(Y.any(axis=0)):
        y, own = Y[:, label] == 1, found[found["label"] == f"l{label}"]
        scores = np.array([mutual_info_score(y, column) for column in present.T])
        columns = own["term"].str[1:].astype(int).to_numpy()
        np.testing.assert_allclose(own["score"], np.sort(scores)[::-1][:n], atol=1e-12)
        np.testing.assert_allclose(own["score"], scores[columns], atol=1e-12)
        x = present[:, columns]
        assert own["documents"].tolist() == x[y].sum(axis=0).tolist()
        assert own["term_documents"].tolist() == x.sum(axis=0).tolist()
        assert set(own["label_documents"]) == {y.sum()}
        np.testing.assert_allclose(own["lift"], x[y].mean(axis=0) / x.mean(axis=0))
        assert own["sign"].tolist() == np.sign(x[y].mean(axis=0) - x[~y].mean(axis=0)).tolist()
    assert found["label"].nunique() == Y.any(axis=0).sum()


@pytest.mark.parametrize("n", [1, 6])
def test_keywords_of_data_have_the_most_information(counts, n):
    X, Y = counts
    found = mlfs.keywords(dataset(X, Y), n)
    assert_direct(found, X > 0, Y, n)
    assert found.loc[0, ["term", "sign", "documents"]].tolist() == ["f0", -1, 0]


def test_keywords_in_little_memory(counts, small_memory):
    assert_direct(mlfs.keywords(dataset(*counts), 6), counts[0] > 0, counts[1], 6)


def test_keywords_on_a_cluster(counts, client):
    assert_direct(mlfs.keywords(dataset(*counts), 6), counts[0] > 0, counts[1], 6)


def test_a_feature_of_most_rows_is_present_above_its_mean(counts):
    X, Y = counts[0].astype(float), counts[1]
    X[:, 5] = np.random.default_rng(1).normal(-3 - Y[:, 1] * 2)
    present = X != 0
    present[:, 5] = X[:, 5] > X[:, 5].mean()
    found = mlfs.keywords(dataset(X, Y), 4)
    assert_direct(found, present, Y, 4)
    assert found[found["label"] == "l1"].iloc[0][["term", "sign"]].tolist() == ["f5", -1]


def test_a_word_of_most_documents_is_present_wherever_it_is():
    texts = ["oil oil oil oil oil oil", "oil", "oil", "wheat"]
    frame = pd.DataFrame({"text": texts, "tags": [["fuel"], ["fuel"], ["fuel"], []]})
    found = mlfs.keywords(mlfs.read(frame), n=99).set_index("term")
    assert found["documents"].to_dict() == {"oil": 3, "wheat": 0}


@pytest.fixture(scope="module")
def tagger():
    return mlfs.train(mlfs.datasets.make_text(100), mlfs.LinearClassifier())


def test_a_taggers_keywords_are_the_words_that_move_its_margins_most(tagger):
    words = [term for term in tagger[0].terms_ if term.isalpha()]
    effects = tagger.decision_function(words) - tagger[-1].intercept_
    effects = pd.DataFrame(effects, words, tagger[-1].label_names_)
    found = mlfs.keywords(tagger, n=8)
    assert found.groupby("label").size().to_dict() == dict.fromkeys(effects, 8)
    for label, own in found.groupby("label"):
        assert own["score"].is_monotonic_decreasing
        listed = own[own["term"].isin(words)]
        np.testing.assert_allclose(listed["sign"] * listed["score"], effects[label][listed["term"]])
        assert effects[label].drop(listed["term"]).abs().max() <= own["score"].min() + 1e-9


def test_a_taggers_labels_are_taken_in_blocks(tagger, monkeypatch):
    whole = mlfs.keywords(tagger)
    monkeypatch.setattr("dask_mlfs.tagging._keywords._LABELS_AT_ONCE", 5)
    pd.testing.assert_frame_equal(mlfs.keywords(tagger), whole)


def test_a_piece_is_listed_only_if_none_of_its_words_is():
    texts = ["bread", "breaded", "stew", "stews"] * 5
    frame = pd.DataFrame({"text": texts, "tags": [["b"], ["b"], ["s"], ["s"]] * 5})
    selector = mlfs.FilterSelector(n_features_to_select=3, include=["*read*", "stew", "ste*"])
    steps = mlfs.TextVectorizer(pieces=True), selector, mlfs.LinearClassifier()
    assert set(mlfs.keywords(mlfs.train(mlfs.read(frame), *steps))["term"]) == {"*read*", "stew"}


def test_what_has_no_keywords_is_refused():
    with pytest.raises(ValueError, match=r"not a DataFrame.*mlfs\.read"):
        mlfs.keywords(pd.DataFrame({"text": ["oil"]}))
    with pytest.raises(ValueError, match="fitted LinearClassifier"):
        mlfs.keywords(mlfs.LinearClassifier())


def test_the_verb_takes_data_or_a_tagger(tagger, tmp_path, capsys):
    mlfs.save_model(tagger, path := str(tmp_path / "tagger.mlfs"))
    (news := tmp_path / "news.csv").write_text("text,tags\ncrude oil,fuel\noil,fuel\nrye,grain\n")
    for argument, source in [(path, tagger), (str(news), mlfs.read(news))]:
        assert main(["keywords", argument, "-n", "2", "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == mlfs.keywords(source, 2).to_dict("records")
    assert main(["keywords", path, "-n", "1"]) == 0
    best = mlfs.keywords(tagger, 1).iloc[0]
    line = capsys.readouterr().out.splitlines()[1]
    assert line.split()[:3] == [best["label"], best["term"], f"{best['sign']:+}"]
