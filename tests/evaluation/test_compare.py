from collections import Counter
from dataclasses import replace

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from samples import chunked, make
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier

import dask_mlfs as mlfs
from dask_mlfs.evaluation._comparison import nogueira
from dask_mlfs.selection._methods import METHODS


@pytest.fixture(scope="module")
def documents():
    data = mlfs.datasets.make_text(200)
    return data.X.compute(scheduler="sync"), data.Y.compute(scheduler="sync").toarray()


def untimed(found):
    return found.folds.drop(columns=found.folds.filter(like="seconds").columns)


def test_selectors_fitted_together_equal_those_fitted_alone():
    X, Y = make()
    selectors = [mlfs.make_selector(method, k, 0) for method in METHODS for k in (3, 9)]
    selectors += [
        mlfs.FilterSelector("ig", "round_robin", n_features_to_select=4, random_state=0),
        mlfs.FilterSelector("ig", keep_label_scores=True, random_state=0),
        mlfs.VoteEnsembleSelector(["chi2", "ig"], 2, random_state=1),
    ]
    mlfs.fit_together(selectors, X, Y)
    for selector in selectors:
        alone = clone(selector).fit(X, Y)
        np.testing.assert_array_equal(selector.ranking_, alone.ranking_)
        np.testing.assert_allclose(selector.scores_, alone.scores_, rtol=1e-13)
        assert vars(selector).keys() == vars(alone).keys()


@pytest.mark.parametrize(
    ("methods", "expected"),
    [(["ig", "fscore", "relief"], 2), (["kruskal"], 2), (["ig", "npmi", "mean", "vote"], 3)],
)
def test_methods_and_counts_share_their_reads(methods, expected):
    (X, Y), reads = make(), Counter()
    selectors = [mlfs.make_selector(method, k, 0) for method in methods for k in (3, 5, 9)]
    mlfs.fit_together(selectors, chunked(X, [40] * 4, reads=reads), Y)
    assert set(reads.values()) == {expected}


def test_the_source_is_read_once_and_the_chunks_change_nothing():
    (X, Y), reads = make(), Counter()
    lazy = chunked(X, [70, 90, 0], known=False, reads=reads), chunked(Y, [100, 60], known=False)
    found, expected = (mlfs.compare(*data, "dmmc", 5, "nb", cv=2) for data in (lazy, (X, Y)))
    pd.testing.assert_frame_equal(untimed(found), untimed(expected))
    assert set(reads.values()) == {1}


@pytest.mark.parametrize(
    ("options", "classifier"),
    [({"min_df": 0}, "nb"), ({"min_df": 3, "weighting": "tfidf"}, "nb"), (None, "linear")],
)
def test_each_fold_equals_what_train_makes_of_its_training_rows(options, classifier):
    data = mlfs.datasets.make_text(400)
    texts, Y = data.X.compute(), data.Y.compute().toarray()
    vectorizer = options and mlfs.TextVectorizer(**options)
    found = mlfs.compare(texts, Y, ["dmmc", "ig"], 20, classifier, cv=2, vectorizer=vectorizer)
    for fold, (train, test) in enumerate(mlfs.MultilabelStratifiedKFold(2).split(texts, Y)):
        rows = found.folds[found.folds["fold"] == fold].set_index("method")
        for method in ("ig", "dmmc"):
            steps = mlfs.make_selector(method, 20, 0), mlfs.make_classifier(classifier, "tuned", 0)
            model = mlfs.train(replace(data, X=data.X[train], Y=data.Y[train]), vectorizer, *steps)
            answers = model.predict(texts[test]), model.predict_proba(texts[test])
            expected = pytest.approx(mlfs.measure(Y[test], *answers).summary())
            assert rows.loc[method, list(expected.expected)].to_dict() == expected
            chosen = found.features.query(f"method == '{method}' and fold == {fold}")
            assert chosen["name"].tolist() == model[1].report(model[0].terms_)["name"].tolist()
        evaluated = mlfs.evaluate(model, texts, Y, cv=2).folds
        assert evaluated.loc[fold, list(expected.expected)].to_dict() == expected
        assert rows.loc["all", "n_selected"] == model[0].n_candidates_


def test_text_is_read_once(documents):
    (texts, Y), reads = documents, Counter()

    def read(chunk, block_id=None):
        reads[block_id] += 1
        return chunk

    lazy = da.from_array(texts, 80).map_blocks(read, meta=texts[:0])
    mlfs.compare(lazy, Y, "ig", 10, "nb", cv=3, baselines=[])
    assert list(reads.values()) == [1, 1, 1]


def test_shuffled_labels_score_at_chance_where_selecting_first_would_leak():
    rng = np.random.default_rng(0)
    X, Y = (rng.random((200, 5000)) < 0.3).astype(int), rng.integers(2, size=(200, 2))
    honest = mlfs.compare(X, Y, ["ig", "dmmc"], 40, "nb", baselines=["random"]).summary()
    reduced = mlfs.make_selector("ig", 40).fit_transform(X, Y)
    leaky = mlfs.evaluate(mlfs.ChainClassifier("nb"), reduced, Y).summary()
    assert honest["hamming_loss"].between(0.42, 0.58).all()
    assert leaky.loc["hamming_loss", "mean"] < 0.35
    assert abs(honest["stability"].iloc[-1]) < 0.05


def test_counts_above_the_width_keep_every_feature():
    X, Y = make()
    frame = pd.DataFrame(X).add_prefix("term")
    found = mlfs.compare(frame, Y, "ig", [0.5, 1000], "nb", cv=2, baselines=["all"])
    half, capped, everything = found.to_dict()["summary"]
    assert (half["n_selected"], capped["n_selected"]) == (12, 24)
    assert repr(capped["n_features"]) == "1000"
    assert capped["micro_f1"] == everything["micro_f1"]
    assert capped["stability"] is None
    assert half["micro_f1_std"] == pytest.approx(
        found.folds.query("n_selected == 12")["micro_f1"].std()
    )
    assert set(found.features["name"]) == set(frame.columns)


def test_stability_is_kunchevas_index_for_selections_of_one_size():
    # {a, b, c} and {a, b, d} of 10: (2 - 9 / 10) / (3 - 9 / 10).
    assert nogueira([2, 2, 1, 1], 2, 10) == pytest.approx(1.1 / 2.1)
    assert nogueira([3, 3], 3, 10) == 1


def test_objects_and_a_class_that_training_rows_lack():
    X, Y = make()
    y = np.where(Y[:, 0], "yes", "no")
    y[0] = "odd"
    methods = {"mine": mlfs.FilterSelector("chi2")}
    found = mlfs.compare(X, y, methods, 5, [KNeighborsClassifier(), "nb"], cv=2, baselines=[])
    assert found.summary()["classifier"].tolist() == ["KNeighborsClassifier()", "nb"]
    assert found.folds.notna().all(axis=None)
    labels = mlfs.evaluate(mlfs.ChainClassifier("nb"), X, y, cv=2).labels
    assert dict(zip(labels["label"], labels["support"], strict=True)) == Counter(y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": "best"}, "method must be one of"),
        ({"methods": SelectKBest()}, "no dask-mlfs selector"),
        ({"methods": {"all": "ig"}}, "name of a baseline"),
        ({"classifiers": KNeighborsClassifier()}, "cannot take Dask input"),
        ({"classifiers": []}, "nothing to compare"),
        ({"n_features": 0}, "at least 1"),
        ({"feature_names": ["one"]}, "1 names for 24"),
        ({"cv": 1}, "at least 2"),
    ],
)
def test_bad_arguments(arguments, message):
    X, Y = make()
    with pytest.raises(ValueError, match=message):
        mlfs.compare(chunked(X, [80, 80]), Y, **arguments)


def test_a_test_set_and_a_fitted_model_agree():
    X, Y = make()
    model = mlfs.ChainClassifier("nb", random_state=0)
    tested = mlfs.evaluate(model, X[:100], Y[:100], test=(X[100:], Y[100:]))
    assert not hasattr(model, "thresholds_")
    prefit = mlfs.evaluate(model.fit(X[:100], Y[:100]), X[100:], Y[100:], cv="prefit")
    pd.testing.assert_frame_equal(untimed(tested), untimed(prefit))
    assert prefit.labels["support"].tolist() == Y[100:].sum(axis=0).tolist()


@pytest.mark.slow
def test_on_a_cluster(client, documents):
    texts, Y = documents
    settings = {"methods": ["ig", "vote"], "n_features": 10, "classifiers": "nb", "cv": 2}
    found = mlfs.compare(da.from_array(texts, 120), Y, baselines=[], **settings)
    with dask.config.set(scheduler="threads"):
        expected = mlfs.compare(texts, Y, baselines=[], **settings)
    pd.testing.assert_frame_equal(untimed(found), untimed(expected))
