"""`include` and `exclude`."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import dask_mlfs as mlfs
from dask_mlfs.cli import main

METHODS = ["dmmc", "dmmc-pairwise", "mean", "vote", "chi2", "relief", "kruskal"]
TEXTS = ["Olive oil price", "crude oil, by e-mail", "the toil of wheat", "wheat price", "中国石油"]
TAGS = [["food"], ["fuel"], ["food"], ["food", "trade"], ["fuel"]]


@pytest.fixture(scope="module")
def table():
    """`age` tells one label, and its twin nearly as well. `size` tells the other, less well."""
    rng = np.random.default_rng(0)
    Y = rng.random((300, 2)) < 0.4
    age, size = Y[:, 0] ^ (rng.random(300) < 0.05), Y[:, 1] ^ (rng.random(300) < 0.25)
    twin = age ^ (rng.random(300) < 0.04)
    columns = {"noise": rng.random(300) < 0.3, "age": age, "age group": twin, "size": size}
    return pd.DataFrame(columns | {"constant": False}).astype(float), Y


def best(selector):
    return selector.report()["name"].tolist()


def fit(method, k, X, Y, **constraints):
    return mlfs.make_selector(method, k, 0).set_params(**constraints).fit(X, Y)


@pytest.mark.parametrize("method", METHODS)
def test_included_come_first_and_excluded_never(table, method):
    selector = fit(method, 3, *table, include=["constant", 0], exclude=["age"])
    assert best(selector)[:2] == ["constant", "noise"]
    assert (selector.n_features_, selector.ranking_[1]) == (3, 5)
    assert sorted(best(fit(method, 5, *table, exclude=["age"]))) == sorted({*table[0]} - {"age"})


@pytest.mark.parametrize("method", ["dmmc", "dmmc-pairwise"])
def test_included_count_as_picked_and_excluded_as_absent(table, method):
    assert best(fit(method, 2, *table)) == ["age", "size"]
    assert best(fit(method, 2, *table, include=["age group"])) == ["age group", "size"]
    assert best(fit(method, 2, *table, exclude=["age"])) == ["age group", "size"]
    both = fit(method, 3, *table, include=["age group", "age"])
    assert best(both) == ["age group", "age", "size"]


def test_selectors_fitted_together_keep_their_own(table):
    selectors = [mlfs.FilterSelector(n_features_to_select=1, exclude=own) for own in ([1], None)]
    mlfs.fit_together(selectors, *table)
    assert list(map(best, selectors)) == [["age group"], ["age"]]


def test_features_that_the_screen_would_drop_are_included(monkeypatch):
    monkeypatch.setattr("dask_mlfs.selection._dmmc._LARGE_TABLE", 0)
    data = mlfs.datasets.make_matrix(300, 200, 3)
    worst = mlfs.FilterSelector().fit(data.X, data.Y).scores_.argsort()[50]
    selector = mlfs.DMMCEFS(n_features_to_select=4, max_candidates=8, include=[worst])
    assert selector.fit(data.X, data.Y).ranking_[worst] == 1
    assert worst in selector.candidates_


@pytest.mark.parametrize(
    ("entry", "gone"),
    [
        ("OIL", {"oil", "oil*", "*oil", "olive oil", "oil price", "crude oil", "oil by"}),
        ("Olive  Oil", {"olive oil"}),
        ("*oil", {"*oil"}),
        ("E-mail", {"e", "mail", "by e", "e mail", "mai*", "*mail*", "*ail"}),
        ("石油", {"石", "油", "石油"}),
    ],
)
def test_what_an_excluded_entry_takes_along(entry, gone):
    vectorizer = mlfs.TextVectorizer(ngram_range=(1, 2), pieces=True)
    selector = fit("chi2", 1.0, vectorizer.fit_transform(TEXTS), TAGS, exclude=[entry, "🙂"])
    assert set(vectorizer.terms_) - set(best(selector)) == gone


def test_letter_case_counts_if_the_terms_have_it():
    X = mlfs.TextVectorizer(lowercase=False, pieces=True).fit_transform(["Oil", "oil"])
    selector = fit("chi2", 1.0, X, [0, 1], exclude=["Oil"])
    assert sorted(best(selector)) == ["*oil", "oil", "oil*"]


def test_a_tagger_cannot_see_an_excluded_word_even_after_saving(tmp_path):
    data = mlfs.datasets.make_text(200)
    selector = mlfs.DMMCEFS(n_features_to_select=80, include=["The"], exclude={"garlic"})
    mlfs.save_model(mlfs.train(data, selector, mlfs.LinearClassifier()), tmp_path / "model")
    model = mlfs.load_model(tmp_path / "model")
    assert best(model[1])[0] == "the"
    plain, with_garlic, with_oven = model.predict_proba(["the", "the garlic", "the oven"])
    assert_allclose(with_garlic, plain)
    assert np.abs(with_oven - plain).max() > 0.1
    twin = clone(model[1])
    assert (twin.include, twin.exclude) == (["The"], {"garlic"})


def test_folds_find_terms_by_name():
    frame = pd.DataFrame({"text": ["oil news", "wheat news"] * 10, "tags": ["fuel", "food"] * 10})
    selector = mlfs.FilterSelector(exclude=["oil", "wheat"])
    methods = {"free": mlfs.FilterSelector(), "bound": selector}
    found = mlfs.compare(
        mlfs.read(frame), methods=methods, n_features=2, classifiers="nb", cv=2, baselines=[]
    )
    scores = found.folds.groupby("method")["micro_f1"].mean()
    assert scores.to_dict() == {"free": 1, "bound": 0.5}


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"include": "age"}, "must be a list"),
        ({"exclude": iter(["age"])}, "must be a list"),
        ({"include": ["height"]}, "not among the features .1: height"),
        ({"include": [0, 1, 2]}, "only 2 are to be selected"),
        ({"exclude": [5]}, "from 0 to 4"),
        ({"exclude": [True, False]}, "neither a name"),
        ({"include": [0, "age"], "exclude": ["noise"]}, "'noise' is both"),
        ({"exclude": range(5)}, "leaves no feature"),
    ],
)
def test_bad_constraints(table, constraints, message):
    with pytest.raises(ValueError, match=message):
        fit("chi2", 2, *table, **constraints)


def test_names_that_match_nothing(table):
    X, Y = table
    with pytest.warns(UserWarning, match="1: agee"):
        fit("chi2", 2, X, Y, exclude=["agee", "size"])
    with pytest.raises(ValueError, match="no names"):
        fit("chi2", 2, X.to_numpy(), Y, exclude=["age"])


@pytest.fixture
def train(tmp_path):
    """Runs the command with the given content of the two files."""
    pd.DataFrame({"text": TEXTS, "tags": list(map("|".join, TAGS))}).to_csv(
        tmp_path / "news.csv", index=False
    )

    def train(include, exclude, *options):
        (tmp_path / "in").write_bytes(include)
        (tmp_path / "out").write_bytes(exclude)
        files = ["--include", tmp_path / "in", "--exclude", tmp_path / "out"]
        arguments = ["train", tmp_path / "news.csv", *files, *options, "-o", tmp_path / "model"]
        return main(list(map(str, arguments)))

    return train


def test_files_of_terms(train, tmp_path):
    assert train(b'\xef\xbb\xbfThe \r\n\r\n"wheat\tprice"\r\n', b"oil\nabsent\n", "-k", 1.0) == 0
    terms = best(mlfs.load_model(tmp_path / "model")[1])
    assert terms[:2] == ["the", "wheat price"]
    assert {term for term in terms if "oil" in term} == {"toil", "*toil*", "the toil", "toil of"}


def test_files_of_terms_that_are_refused(train, capsys):
    assert train(b"", "oil".encode("utf-16"))
    assert "not UTF-8" in capsys.readouterr().err
    assert train(b"oil", b"", "--method", "none")
    assert "--include" in capsys.readouterr().err


def test_on_a_cluster(table, client):
    X, Y = table[0].to_numpy(), table[1]
    selector = fit("dmmc", 3, da.from_array(X, (70, -1)), Y, include=[0], exclude=[1])
    assert_array_equal(selector.ranking_, [1, 5, 2, 3, 4])
