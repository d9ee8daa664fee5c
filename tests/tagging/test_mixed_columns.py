"""Text with numeric, nominal and vector columns, in one selection and one model."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import dask_mlfs as mlfs
from dask_mlfs.cli import main

COLUMNS = {"text": "body", "features": ["year", "site", "vector"], "labels": "tags"}


def make_frame(n_rows, seed):
    """Each tag follows from one column alone."""
    rng = np.random.default_rng(seed)
    words = rng.choice(["oil", "year", *(f"w{n}" for n in range(30))], (n_rows, 8))
    year, site = rng.choice([1990, 1995, 2015, 2020], n_rows), rng.choice(list("abc"), n_rows)
    vector = rng.normal(size=(n_rows, 4))
    has = {
        "fuel": (words == "oil").any(axis=1),
        "new": year > 2000,
        "at_b": site == "b",
        "near": vector[:, 2] > 0,
    }
    tags = [[tag for tag in has if has[tag][row]] for row in range(n_rows)]
    columns = {"year": year, "site": site, "vector": vector.tolist(), "tags": tags}
    return pd.DataFrame({"body": map(" ".join, words), **columns})


@pytest.fixture(scope="module")
def frame():
    return make_frame(600, 0)


@pytest.fixture(scope="module")
def model(frame):
    return mlfs.train(mlfs.read(frame, **COLUMNS))


def f1_by_label(model, data):
    return mlfs.evaluate(model, data, cv="prefit").labels.set_index("label")["f1"]


@pytest.mark.parametrize("block_size", [None, 4000])
def test_the_other_columns_follow_the_terms_standardized(frame, block_size):
    data = mlfs.vectorize(mlfs.read(frame, **COLUMNS, block_size=block_size))
    others = ["year (column)", *(f"vector[{at}]" for at in range(4)), "site=a", "site=b", "site=c"]
    assert data.feature_names[-9:] == ["year", *others]
    numbers = np.c_[frame["year"], frame["vector"].tolist()]
    standard = ((numbers - numbers.mean(axis=0)) / numbers.std(axis=0)).clip(-4, 4)
    single = np.sqrt(0.1)
    expected = np.c_[standard * [single, *[0.5] * 4], single * pd.get_dummies(frame["site"])]
    X = data.X.compute().toarray()
    np.testing.assert_allclose(X[:, -8:], expected, atol=1e-4)
    terms = mlfs.TextVectorizer().fit_transform(frame["body"]).toarray()
    np.testing.assert_array_equal(X[:, :-8], terms)


def test_one_selection_takes_from_every_column(frame):
    tagger = mlfs.train(mlfs.read(frame, **COLUMNS), mlfs.make_selector("dmmc", 4))
    assert set(tagger[1].report()["name"]) == {"oil", "year (column)", "site=b", "vector[2]"}


def test_a_saved_model_finds_its_columns_in_a_new_table(model, tmp_path):
    mlfs.save_model(model, tmp_path / "m.mlfs")
    loaded, new = mlfs.load_model(tmp_path / "m.mlfs"), make_frame(300, 1).iloc[:, ::-1]
    data = mlfs.read(new, like=loaded)
    assert (f1_by_label(loaded, data) > 0.9).all()
    scores = [each.decision_function(data.X).compute() for each in (model, loaded)]
    np.testing.assert_array_equal(*scores)


def test_a_cluster_gives_the_same_model(frame, model, client):
    other = mlfs.train(mlfs.read(frame, **COLUMNS))
    assert other[0].get_feature_names_out().tolist() == model[0].get_feature_names_out().tolist()
    assert (f1_by_label(other, mlfs.read(make_frame(300, 1), like=other)) > 0.9).all()


def test_a_prepared_corpus_gives_what_its_table_does(frame, tmp_path):
    data = mlfs.read(frame, **COLUMNS)
    mlfs.write(mlfs.vectorize(data, mlfs.make_vectorizer(data.X)), tmp_path / "corpus")
    corpus = mlfs.read(tmp_path / "corpus")
    tagger = mlfs.train(corpus)
    from_table, from_corpus = (mlfs.transform(each, tagger).X.compute() for each in (data, corpus))
    np.testing.assert_allclose(from_corpus.toarray(), from_table.toarray(), atol=1e-9)
    for each in (data, corpus):
        found = mlfs.compare(each, methods="dmmc", n_features=10, cv=2, baselines=[])
        assert found.summary()["macro_f1"].item() > 0.9
    other = mlfs.read(make_frame(300, 1), **COLUMNS)
    with pytest.raises(mlfs.ReadError, match="scaled on other rows"):
        mlfs.transform(mlfs.vectorize(other, mlfs.make_vectorizer(other.X)), tagger)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_commands_take_each_format(frame, tmp_path, capsys, suffix):
    table, saved = str(tmp_path / f"rows.{suffix}"), str(tmp_path / "m.mlfs")
    write = {
        "csv": lambda: frame.assign(vector=frame["vector"].map(np.array)).to_csv(table),
        "jsonl": lambda: frame.to_json(table, orient="records", lines=True),
        "parquet": lambda: frame.to_parquet(table),
    }
    write[suffix]()
    columns = ["--text", "body", "--features", "year,site,vector", "--labels", "tags"]
    assert not main(["train", table, *columns, "-o", saved])
    capsys.readouterr()
    assert not main(["predict", saved, table, "-o", str(tmp_path / "tags.jsonl")])
    rows = map(json.loads, (tmp_path / "tags.jsonl").read_text().splitlines())
    right = [set(row["labels"]) == set(tags) for row, tags in zip(rows, frame["tags"], strict=True)]
    assert np.mean(right) > 0.85


def test_vectors_are_features_without_text_too(frame):
    data = mlfs.read(frame, features=["vector", "site", "year"], labels="tags")
    assert data.feature_names[3:] == ["vector[3]", "site=a", "site=b", "site=c", "year"]
    expected = np.c_[frame["vector"].tolist(), pd.get_dummies(frame["site"]), frame["year"]]
    np.testing.assert_array_equal(data.X.compute(), expected)
    np.testing.assert_array_equal(mlfs.read(frame, like=data).X.compute(), expected)


def test_a_model_refuses_rows_that_lack_its_columns(frame, model):
    with pytest.raises(mlfs.ReadError, match="reads 'site' beside its text"):
        mlfs.read(frame.drop(columns="site"), like=model)
    with pytest.raises(ValueError, match="reads the column 'year' beside the text"):
        mlfs.tag(["oil"], model)
    longer = mlfs.read(frame.assign(vector=frame["vector"] * 2), like=model)
    with pytest.raises(ValueError, match="8 numbers in each row, and the model takes 4"):
        mlfs.tag(longer, model)


def test_a_vector_of_another_length_is_located(frame):
    ragged = frame.assign(vector=[own[: 4 - (at == 7)] for at, own in enumerate(frame["vector"])])
    with pytest.raises(mlfs.ReadError, match=r"8.*'vector'.*other rows have 4 numbers"):
        mlfs.read(ragged, **COLUMNS)


@pytest.mark.parametrize("block_size", [None, 4000])
def test_a_number_that_is_missing_counts_as_the_mean(frame, block_size):
    year = frame["year"].where(frame.index >= 400)
    holed = frame.assign(year=year, vector=[None, *frame["vector"][1:]])
    data = mlfs.vectorize(mlfs.read(holed, **COLUMNS, block_size=block_size))
    X = pd.DataFrame(data.X.compute().toarray(), columns=data.feature_names)
    standard = ((year - year.mean()) / year.std(ddof=0)).fillna(0)
    np.testing.assert_allclose(X["year (column)"], np.sqrt(0.1) * standard, atol=1e-4)
    assert X.filter(like="vector").iloc[0].tolist() == [0, 0, 0, 0]
    best = mlfs.keywords(data, 40).set_index(["label", "term"]).loc["new", "year (column)"]
    assert best["documents"] == best["term_documents"] == (year > 2000).sum()


def test_a_few_missing_years_do_not_hide_the_others(frame):
    holed = frame.assign(year=frame["year"].where(frame.index % 20 > 0))
    tagger = mlfs.train(mlfs.read(holed, **COLUMNS))
    assert f1_by_label(tagger, mlfs.read(make_frame(300, 1), like=tagger))["new"] > 0.95


@pytest.mark.parametrize("min_df", [2, 0.003])
def test_min_df_holds_for_nominal_values(frame, min_df):
    rare = frame.assign(site=["once", "twice", "twice", *frame["site"][3:]])
    vectorizer = mlfs.TextVectorizer(min_df=min_df).fit(mlfs.read(rare, **COLUMNS).X)
    assert vectorizer.other_names_[5:].tolist() == ["site=a", "site=b", "site=c", "site=twice"]


def test_an_id_is_warned_of_and_gives_no_feature(frame):
    named = frame.assign(key=[f"q{row}" for row in frame.index])
    data = mlfs.read(named, text="body", features="key", labels="tags")
    with pytest.warns(UserWarning, match="its own value in the column 'key'"):
        terms = mlfs.vectorize(data, mlfs.TextVectorizer(min_df=2))
    assert terms.X.compute().shape == (600, 32)


def test_a_taggers_keywords_take_a_column_at_its_usual_size(model):
    names = model[0].get_feature_names_out()
    weights = pd.DataFrame(model[-1].weights_.toarray(), names, model[-1].label_names_)
    scores = mlfs.keywords(model, 1000).set_index(["term", "label"])["score"]
    for term, label, size in [("site=b", "at_b", np.sqrt(0.1)), ("vector[2]", "near", 0.5)]:
        assert scores[term, label] == pytest.approx(size * weights.loc[term, label])


def test_a_tagger_that_kept_no_term_still_tags(frame, tmp_path):
    selector = mlfs.DMMCEFS(n_features_to_select=2, include=["site=b", "vector[2]"])
    trained = mlfs.train(mlfs.read(frame, **COLUMNS), selector, mlfs.LinearClassifier())
    mlfs.save_model(trained, tmp_path / "m.mlfs")
    tagger = mlfs.load_model(tmp_path / "m.mlfs")
    data = mlfs.read(make_frame(300, 1), like=tagger)
    assert (f1_by_label(tagger, data)[["at_b", "near"]] > 0.95).all()
    assert mlfs.keywords(tagger, 1).set_index("label").loc["at_b", "term"] == "site=b"
    assert set(mlfs.explain(data, tagger)["term"]) - {""} == {"site=b", "vector[2]"}


def test_a_given_number_stands_for_the_missing_ones(frame):
    holed = frame.assign(year=frame["year"].where(frame.index % 20 > 0))
    years = mlfs.read(holed, **COLUMNS, missing=1900).X.compute()["year"].ravel()
    np.testing.assert_array_equal(years, holed["year"].fillna(1900))


@pytest.mark.parametrize("prepared", [False, True])
def test_words_and_whole_columns_are_excluded_and_included(frame, prepared):
    data, vectorizer = mlfs.read(frame, **COLUMNS), mlfs.make_vectorizer(frame["body"])
    selector = mlfs.DMMCEFS(
        n_features_to_select=60, include=["vector"], exclude=["oil", "site", "year"]
    )
    given = (mlfs.vectorize(data, vectorizer),) if prepared else (data, vectorizer)
    kept = mlfs.train(*given, selector).get_feature_names_out()
    assert {f"vector[{at}]" for at in range(4)} <= set(kept)
    assert not [name for name in kept if re.search("oil|site|yea|ear", name)]


def test_a_categorical_column_of_numbers_is_nominal(frame):
    coded = frame.assign(year=frame["year"].astype("category"))
    assert "year=1995" in mlfs.vectorize(mlfs.read(coded, **COLUMNS)).feature_names


def test_a_row_with_no_vector_is_tagged_by_its_other_columns(frame, model):
    row = frame.query("site == 'b' and year > 2000").head(1).assign(vector=None)
    assert {"at_b", "new"} <= set(mlfs.tag(row, model).read_pandas()["labels"][0])
