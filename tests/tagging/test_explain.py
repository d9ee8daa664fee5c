import json
import re
from collections import Counter
from html import unescape

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import dask_mlfs as mlfs
from dask_mlfs.cli import main

TAGS = {
    "baking bread and breadsticks": ["bread"],
    "sourdough bread starter 面包很好": ["bread"],
    "freezing chicken soup!": ["soup", "cold"],
    "chicken soups simmering ½cup": ["soup"],
    "freezer burn on c++ bread": ["cold", "bread"],
    "frozen peas *freezing* 😀": ["cold"],
}
NEW = [
    "Breaded bread, BREAD and shortbread",
    "",
    "freezing chicken soup! ½cup 😀",
    "面包 *freezing* c++",
    "xyzzy",
]


@pytest.fixture(scope="module")
def data():
    return mlfs.read(pd.DataFrame({"text": [*TAGS] * 4, "tags": [*TAGS.values()] * 4}))


@pytest.fixture(scope="module")
def tagger(data):
    return mlfs.train(data, mlfs.LinearClassifier())


def assert_adds_up(found, model, X):
    margins = pd.DataFrame(model.decision_function(X), columns=model[-1].label_names_)
    assert len(found)
    for (row, label), own in found.groupby(["row", "label"]):
        total = own["contribution"].sum() + own["bias"].iloc[0]
        np.testing.assert_allclose(own["margin"], margins.loc[row, label], atol=1e-9)
        np.testing.assert_allclose(total, margins.loc[row, label], atol=1e-9)


def test_a_word_gets_its_own_contribution_and_its_share_of_each_piece(tagger):
    vectorizer, classifier = tagger[0], tagger[-1]
    words = ["breaded", "bread", "bread", "and", "shortbread"]
    counter = clone(vectorizer).set_params(weighting="count")
    held = [counter.fit([word]).terms_.tolist() for word in words]
    values = vectorizer.transform(NEW[:1]).toarray()[0]
    weights = classifier.coef_.toarray()[classifier.label_names_.tolist().index("bread")]
    expected = Counter()
    for term, added in zip(vectorizer.terms_, values * weights, strict=True):
        owners = [word for word, own in zip(words, held, strict=True) if term in own] or [term]
        for owner in owners if added else ():
            expected[owner] += added / len(owners)

    found = mlfs.explain(NEW[0], tagger, top=1)
    assert set(found["label"]) == {"bread"}
    assert dict(zip(found["term"], found["contribution"], strict=True)) == pytest.approx(expected)
    assert {"shortbread", "bread and"} <= set(expected)
    assert found["contribution"].is_monotonic_decreasing


@pytest.mark.parametrize(
    "parameters",
    [
        {"pieces": True, "weighting": "tfidf", "ngram_range": (1, 2)},
        {"pieces": True, "token_pattern": r"\S+", "lowercase": False},
        {"pieces": True, "analyzer": "word", "weighting": "binary", "stop_words": "english"},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
    ],
)
def test_contributions_and_bias_add_up_to_the_margin(data, parameters):
    selector = mlfs.FilterSelector(n_features_to_select=60)
    model = mlfs.train(data, mlfs.TextVectorizer(**parameters), selector, mlfs.LinearClassifier())
    assert_adds_up(mlfs.explain(NEW, model, top=3), model, NEW)


def test_it_explains_the_tags_given_in_their_order_across_chunks(tagger):
    found = mlfs.explain(da.from_array(np.array(NEW, object), 2), tagger)
    tags = mlfs.tag(NEW, tagger).read_pandas().explode("labels").dropna()
    assert found[["row", "label"]].drop_duplicates().values.tolist() == tags.values.tolist()
    assert_adds_up(found, tagger, NEW)


def test_on_a_cluster(tagger, client):
    found = mlfs.explain(da.from_array(np.array(NEW, object), 2), tagger, top=2)
    assert_adds_up(found, tagger, NEW)
    assert "shortbread" in set(found["term"])
    assert mlfs.keywords(tagger, 1)["sign"].tolist() == [1, 1, 1]


def test_a_tag_with_no_term_still_has_a_row(tagger):
    found = mlfs.explain("xyzzy", tagger, top=2)
    assert found[["term", "contribution"]].values.tolist() == [["", 0], ["", 0]]
    assert found["margin"].tolist() == sorted(tagger[-1].intercept_)[:0:-1]
    assert "xyzzy" in found._repr_html_()
    assert mlfs.explain("xyzzy", tagger).empty


def test_numeric_features_add_their_value_times_their_weight():
    X = np.random.default_rng(0).normal(5, 2, (40, 3))
    Y = (X[:, :2] > 5).astype(np.int8)
    data = mlfs.Dataset(da.from_array(X, (15, 3)), da.from_array(Y), ["a", "b", "c"], ["A", "B"])
    model = mlfs.train(data, mlfs.LinearClassifier())
    found = mlfs.explain(data, model, top=2)
    found = found[found["label"] == "B"].pivot(index="row", columns="term", values="contribution")
    np.testing.assert_allclose(found, X * model[-1].coef_.toarray()[1])


def test_a_notebook_marks_words_and_leaves_text_as_text(data):
    data = mlfs.Dataset(data.X, data.Y, [], ["<i>bread", "cold", "soup"])
    text = "<img src=x onerror=alert(1)> Shortbread & $c++$"
    page = mlfs.explain(text, mlfs.train(data, mlfs.LinearClassifier()), top=1)._repr_html_()
    assert set(re.findall(r"<(\w+)", page)) == {"div", "p", "b", "br", "mark"}
    assert f"0: <i>bread{text}" in unescape(re.sub("<[^>]*>", "", page))
    marked = re.findall(r'<mark title="\+[^>]*>([^<]*)', page)
    assert marked == ["Shortbread", "c++", "for the tag"]


def test_other_classifiers_are_refused(data):
    with pytest.raises(ValueError, match=r"LinearClassifier.*has TextVectorizer, ChainClassifier"):
        mlfs.explain(NEW, mlfs.train(data, mlfs.ChainClassifier("nb")))


def test_predict_explains_with_ids(tagger, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mlfs.save_model(tagger, "tagger.mlfs")
    pd.DataFrame({"id": list("abcde"), "text": NEW}).to_csv("new.csv", index=False)
    expected = pd.DataFrame(mlfs.explain(NEW, tagger))
    expected.insert(1, "id", np.array(list("abcde"), object)[expected["row"]])
    command = ["predict", "tagger.mlfs", "new.csv", "--id", "id", "--explain"]
    assert main([*command, "--json"]) == 0
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(capsys.readouterr().out)), expected)
    assert main([*command, "-o", "why.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("why.csv"), expected)


def test_columns_beside_the_text_are_kept_apart_from_its_words():
    frame = pd.DataFrame(
        {
            "body": ["bread of the year", "soup of the day"] * 12,
            "year": [1990, 1991, 2020, 2021] * 6,
            "site": ["shop*"] * 8 + ["blog"] * 16,
        }
    )
    frame = frame.assign(new=frame["year"] > 2000, ad=frame["site"] != "blog", bake=[1, 0] * 12)
    data = mlfs.read(frame, text="body", features=["year", "site"], labels=["new", "ad", "bake"])
    kept = ["year", "year (column)", "site=blog", "site=shop*"]
    selector = mlfs.FilterSelector(n_features_to_select=20, include=kept)
    model = mlfs.train(data, mlfs.make_vectorizer(data.X), selector, mlfs.LinearClassifier())
    assert mlfs.describe_model(model)["other_columns"] == ["year", "site"]

    for source in (data, model):
        best = mlfs.keywords(source, 2).set_index(["label", "term"])["sign"]
        assert best["new"].index[0] == "year (column)"
        assert best["new", "year (column)"] == 1
        assert best["ad"].to_dict() == {"site=shop*": 1, "site=blog": -1}
    counted = mlfs.keywords(data, 1).set_index("label")
    assert counted.loc["new", ["documents", "term_documents"]].tolist() == [12, 12]

    found = mlfs.explain(data, model, top=3)
    assert_adds_up(found, model, data.X.compute())
    own = found[(found["row"] == 2) & (found["label"] == "new")]
    assert own["term"].iloc[0] == "year (column)"
    assert ">year (column)</mark>]" in found._repr_html_()
