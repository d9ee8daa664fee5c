import json
from collections import Counter

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import chunked, dense
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

SCRIPTS = [
    "The café's naïve owner_2 said: THE price is 3.50, the end",
    "İSTANBUL ΟΔΥΣΣΕΥΣ Straße ǅungla x² ½½",
    "हिन्दी भाषा में किताब",
    "我们 喜欢喝茶。我们喜欢\u3000\u3000咖啡",
    "",
    " a \t\n b\x1c\x1dcd\x00ef 👍🏽👍🏽 ",
    "the price of the end",
]


def reference(weighting="count", min_word_length=2, **options):
    pattern = None if "analyzer" in options else rf"\w{{{min_word_length},}}"
    options.setdefault("token_pattern", pattern)
    if weighting == "tfidf":
        return TfidfVectorizer(**options)
    return CountVectorizer(binary=weighting == "binary", **options)


def assert_as_scikit_learn(documents, wrap=list, **options):
    theirs, ours = reference(**options), mlfs.TextVectorizer(**{"analyzer": "word"} | options)
    expected = theirs.fit_transform(documents)
    [X] = dask.compute(ours.fit_transform(wrap(documents)))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert X.dtype == expected.dtype
    assert abs(X - expected).max() < 1e-12
    assert_allclose(dense(ours.transform(wrap(SCRIPTS))), theirs.transform(SCRIPTS).toarray())


def in_dask(documents):
    return chunked(np.array(documents, object), [2, 0, len(documents) - 2], np.asarray, known=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False, "min_word_length": 1},
        {"min_df": 2},
        {"max_df": 0.2, "weighting": "binary"},
        {"max_features": 7},
        {"max_features": 7, "weighting": "tfidf", "sublinear_tf": True},
        {"stop_words": "english", "ngram_range": (1, 3)},
        {"stop_words": ["the"], "ngram_range": (2, 2), "weighting": "tfidf"},
        {"token_pattern": r"\S+"},
        {"token_pattern": r"(\w)\w*", "ngram_range": (1, 2), "stop_words": ["t"]},
        {"analyzer": "char", "ngram_range": (1, 3)},
        {"analyzer": "char_wb", "ngram_range": (1, 4)},
        {"analyzer": "char_wb", "ngram_range": (5, 6)},
    ],
    ids=str,
)
def test_options_match_scikit_learn(options):
    assert_as_scikit_learn(SCRIPTS, in_dask, **options)


@settings(max_examples=100)
@given(
    st.lists(st.text() | st.text("ab Σ\n\u0307İ"), min_size=2),
    st.sampled_from([{}, {"analyzer": "char"}, {"analyzer": "char_wb"}]),
    st.sampled_from([(1, 1), (1, 2), (4, 5)]),
)
def test_any_text_matches_scikit_learn(documents, unit, ngram_range):
    assert_as_scikit_learn([*documents, SCRIPTS[0]], in_dask, ngram_range=ngram_range, **unit)


def test_every_character_matches_scikit_learn():
    characters = [chr(code) for code in range(0x32000) if not 0xD800 <= code < 0xE000]
    documents = [" ".join(f"a{each}" for each in characters)]
    assert (
        mlfs.TextVectorizer(analyzer="word").fit(documents).vocabulary_
        == CountVectorizer().fit(documents).vocabulary_
    )


@pytest.mark.parametrize(
    "wrap",
    [tuple, iter, np.array, pd.Series, lambda d: dd.from_pandas(pd.Series(d), npartitions=3)],
)
def test_containers(wrap):
    assert_as_scikit_learn([each.replace("\x00", "") for each in SCRIPTS], wrap)


def test_real_text_in_buckets_on_a_cluster(real_data, client):
    documents = pd.read_csv(real_data / "text/modapte.csv.gz")["text"][:2000].tolist()
    options = {"min_df": 3, "max_features": 5000, "ngram_range": (1, 2), "weighting": "tfidf"}
    assert_as_scikit_learn(
        documents, lambda d: dd.from_pandas(pd.Series(d), npartitions=25), **options
    )


def test_a_pipeline_tokenizes_once_and_stays_lazy(no_compute, small_memory):
    data, reads = mlfs.datasets.make_text(600), Counter()
    texts = chunked(data.X.compute(), [50] * 12, np.asarray, reads=reads)
    model = make_pipeline(mlfs.TextVectorizer(), mlfs.FilterSelector(n_features_to_select=5))
    model.fit(texts, data.Y)
    assert set(reads.values()) == {1}
    assert set(model.get_feature_names_out()) <= {*data.relevant, *data.redundant}
    with no_compute():
        assert model.transform(texts).shape == (600, 5)


def test_state_goes_through_json():
    fitted = mlfs.TextVectorizer(weighting="tfidf", stop_words={"the"}, ngram_range=(1, 2)).fit(
        SCRIPTS
    )
    copy = mlfs.TextVectorizer.from_state(json.loads(json.dumps(fitted.state())), fitted.terms_)
    assert (copy.transform(SCRIPTS) != fitted.transform(SCRIPTS)).nnz == 0


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (["some text", None], {}, "None at row 1, which is not text"),
        ("one text", {}, "not one string"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), {}, "2 column"),
        (["a b", ""], {"analyzer": "word"}, "No term is left in 2 documents"),
        (["...", ""], {}, "No term is left in 2 documents"),
        ([], {}, "No term is left in 0 documents"),
        (SCRIPTS, {"token_pattern": "("}, "not a regular expression"),
        (SCRIPTS, {"token_pattern": "(a)(b)"}, "2 groups"),
        (SCRIPTS, {"analyzer": "char", "pieces": True}, "need words"),
        (SCRIPTS, {"min_df": 1.5}, "min_df"),
        (SCRIPTS, {"ngram_range": (2, 1)}, "ngram_range"),
        (SCRIPTS, {"stop_words": "french"}, "stop_words"),
    ],
)
def test_mistakes_are_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        mlfs.TextVectorizer(**options).fit(X)


def test_a_lone_surrogate_is_no_letter():
    assert mlfs.TextVectorizer().fit(["ab\udc80cd", "Éf"]).terms_.tolist() == ["ab", "cd", "éf"]


@pytest.mark.parametrize("weighting", ["count", "tfidf"])
def test_a_vocabulary_in_buckets_and_slices_gives_the_same_terms(weighting, monkeypatch):
    texts = mlfs.datasets.make_text(300, chunk_rows=30).X
    vectorizer = mlfs.TextVectorizer(ngram_range=(1, 2), min_df=2, weighting=weighting)
    expected, terms = vectorizer.fit_transform(texts).compute(), vectorizer.terms_
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 100_000)
    monkeypatch.setattr("dask_mlfs._passes.vocabulary.SLICE_TERMS", 500)
    found = vectorizer.fit_transform(texts).compute()
    assert vectorizer.terms_.tolist() == terms.tolist()
    assert len(terms) > 1000
    assert abs(found - expected).max() < 1e-15
    assert abs(vectorizer.transform(texts.compute()[7:8]) - expected[[7]]).max() < 1e-15


def test_a_short_document_finds_its_terms_in_a_large_vocabulary():
    words = [f"{start}{number}" for start in ("a", "é", "z", "я") for number in range(200)]
    vectorizer = mlfs.TextVectorizer().fit(words)
    found = vectorizer.transform(["я199 a0 é19 z1 é1 unknown a"])
    assert vectorizer.terms_[found.indices].tolist() == ["a0", "z1", "é1", "é19", "я199"]
