"""Inputs that break other tools."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import chunked, make
from scipy.sparse import coo_array, csr_array, random_array
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs
from dask_mlfs.selection._methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def fit(method, X, Y, k=1):
    return mlfs.make_selector(method, k, random_state=0).fit(X, Y)


@every_method
def test_three_documents_in_a_pipeline(method):
    X, Y = [[1, 0, 2], [0, 1, 0], [1, 1, 0]], [[1, 0], [0, 1], [1, 1]]
    model = make_pipeline(mlfs.make_selector(method), KNeighborsClassifier(1)).fit(X, Y)
    assert_array_equal(model.predict(X), Y)


@every_method
@pytest.mark.parametrize("constant", [0, 1])
@pytest.mark.parametrize("n_labels", [1, 4])
def test_a_constant_label_adds_nothing(method, constant, n_labels):
    X, Y = make(n_labels=n_labels)
    padded = np.insert(Y, 0, constant, axis=1)
    assert_allclose(fit(method, X, padded, 5).scores_, fit(method, X, Y, 5).scores_, atol=1e-12)


@every_method
def test_a_constant_feature_scores_zero_and_comes_last(method):
    selector = fit(method, [[2, 1], [2, 0]], [0, 1])
    assert selector.scores_[0] == 0
    assert np.isfinite(selector.scores_).all()
    assert selector.ranking_.tolist() == [2, 1]


@every_method
def test_nothing_to_learn(method):
    X, Y = make()
    assert not fit(method, np.zeros_like(X), Y).scores_.any()
    for rows, labels in [(X, np.zeros_like(Y)), (X[:1], Y[:1])]:
        with pytest.raises(ValueError, match="No label varies"):
            fit(method, rows, labels)


@pytest.mark.parametrize("method", ["fscore", "ig", "mi", "dmmc", "mean", "relief", "kruskal"])
def test_a_perfect_separator_ranks_first(method):
    X, Y = make()
    X[:, 20] = 0.1 + 0.2 * Y[:, 0]
    selector = fit(method, X, Y[:, 0])
    assert selector.ranking_[20] == 1
    assert np.isfinite(selector.scores_.mean())


@pytest.mark.parametrize("scorer", ["ig", "mi", "npmi"])
def test_an_all_ones_feature_has_exactly_no_information(scorer):
    y = np.arange(1_000_000) < 100
    assert mlfs.score_features(np.ones((len(y), 1)), y, scorer).tolist() == [0]


@pytest.mark.parametrize("density", [0.1, 1])
def test_random_floats_have_almost_no_information(density):
    X = random_array((5000, 20), density=density, rng=1)
    y = np.random.default_rng(2).integers(0, 2, 5000)
    assert mlfs.score_features(X, y).max() < 0.003


@pytest.mark.parametrize("method", ["dmmc", "chi2", "fscore", "relief", "kruskal"])
@pytest.mark.parametrize(("dtype", "top"), [(bool, 1), (np.int8, 127), (np.int32, 2**31 - 1)])
def test_small_integer_types_do_not_wrap(method, dtype, top):
    X, Y = make("counts", n=2000)
    X = (X > 0) * float(top)
    narrow = fit(method, csr_array(X.astype(dtype)), csr_array(Y.astype(dtype)), 5)
    assert_allclose(narrow.scores_, fit(method, X, Y, 5).scores_)


def test_repeats_in_a_small_integer_type_do_not_wrap():
    X = coo_array((np.int8([100, 100, 3]), ([0, 0, 1], [0, 0, 0])), (3, 1))
    assert fit("ig", X, [1, 0, 0]).transform(X).toarray().tolist() == [[200], [3], [0]]


@pytest.mark.parametrize("method", ["dmmc", "dmmc-pairwise", "ig", "kruskal"])
@pytest.mark.parametrize("extras", [(), (0,), (0, 1, -1)])
def test_untidy_read_only_csr(method, extras):
    def untidy(matrix):
        rng = np.random.default_rng(0)
        rows = [[(j, row[j]) for j in np.flatnonzero(row)] for row in matrix]
        rows = [
            rng.permutation(np.reshape(row + [(2, e) for e in extras], (-1, 2))) for row in rows
        ]
        indices, data = np.concatenate(rows).T
        result = csr_array(
            (data, indices.astype(int), np.cumsum([0, *map(len, rows)])), matrix.shape
        )
        for array in (result.data, result.indices, result.indptr):
            array.flags.writeable = False
        return result

    X, Y = make("counts")
    assert_allclose(fit(method, untidy(X), untidy(Y), 5).scores_, fit(method, X, Y, 5).scores_)


def test_relief_on_millions_of_columns():
    X, Y = make("counts", n=16_000)
    narrow = csr_array(X)
    wide = csr_array((narrow.data, narrow.indices * 130_000, narrow.indptr), (16_000, 3_200_000))
    scores = mlfs.score_features(wide, Y, "relief")
    assert_allclose(scores[::130_000][:24], mlfs.score_features(X, Y, "relief"))
    assert np.count_nonzero(scores) == 24


def test_frames_are_matched_by_position():
    X, Y = make()
    frames = pd.DataFrame(X), pd.DataFrame(Y, index=np.arange(len(Y))[::-1])
    assert_array_equal(mlfs.score_features(*frames), mlfs.score_features(X, Y))


def test_minus_one_means_absent():
    X, Y = make()
    assert_array_equal(mlfs.score_features(X, 2 * Y - 1), mlfs.score_features(X, Y))


@pytest.mark.parametrize("method", ["dmmc", "dmmc-pairwise"])
@pytest.mark.parametrize("kind", ["counts", "dense"])
def test_one_of_two_copies_is_kept(method, kind):
    X, Y = make(kind)
    best = fit(method, X, Y).ranking_.argmin()
    selector = fit(method, np.column_stack([X, X[:, best]]), Y, 24)
    assert selector.get_support().tolist() == [True] * 24 + [False]
    assert selector.redundant_with_[24] == best


@pytest.mark.parametrize(
    ("wrap", "row"),
    [
        (np.asarray, "row 105"),
        (csr_array, "row 105"),
        (lambda a: chunked(a, [100, 60]), "row 105"),
        (lambda a: chunked(a, [100, 60], known=False), "row 5 of chunk 1"),
    ],
)
@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("X", np.nan, "NaN"),
        ("X", -np.inf, "infinity"),
        ("Y", 2, "2.0"),
        ("Y", np.nan, "nan"),
        ("Y", -1, "-1"),
    ],
)
def test_a_bad_value_is_named_with_its_place(wrap, row, name, value, shown):
    data = dict(zip("XY", (a.astype(float) for a in make()), strict=True))
    data[name][105, 3] = value
    with pytest.raises(ValueError, match=f"{name} contains {shown} at {row}, column 3"):
        mlfs.score_features(wrap(data["X"]), wrap(data["Y"]))


def test_bad_shapes_are_named():
    X, Y = make()
    with pytest.raises(ValueError, match="X has 160 rows and Y has 159"):
        fit("dmmc", chunked(X, [80, 80], known=False), Y[1:])
    with pytest.raises(ValueError, match="is 25, but X has only 24"):
        fit("dmmc", X, Y, 25)
    with pytest.raises(ValueError, match="TextVectorizer"):
        fit("dmmc", ["a text", "another"], [0, 1])
    damaged = csr_array(X)
    damaged.indices[5] = 99
    with pytest.raises(ValueError, match="damaged sparse matrix"):
        fit("dmmc", damaged, Y)


def test_auto_keeps_one_of_two_copies():
    X, Y = make(m=6)
    selector = mlfs.DMMCEFS(random_state=0).fit(np.column_stack([X, X[:, 0]]), Y)
    assert selector.get_support()[[0, 6]].tolist() == [True, False]


def test_the_names_of_two_classes_do_not_matter():
    X, Y = make("counts")
    for rare, common in [("bad", "good"), ("spam", "ham")]:
        y = np.where(Y[:, 1], rare, common)
        assert_array_equal(fit("npmi", X, y).scores_, fit("npmi", X, Y[:, 1]).scores_)
        assert fit("dmmc", X, pd.DataFrame({"y": y})).report()["labels"][0] == [rare]


@pytest.mark.parametrize("y", [["a", None, "b"], [0, np.nan, 1], [1, 0.5, 0]])
def test_what_is_not_a_class_is_named(y):
    with pytest.raises(ValueError, match=r"y contains .* at row [01]\. Classes are"):
        fit("ig", np.eye(3), y)


def test_a_column_of_text_is_named():
    with pytest.raises(ValueError, match="X must hold numbers, but in column 1"):
        fit("ig", pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), [0, 1])


def test_a_scorer_of_losses_keeps_its_order():
    X, Y = make()
    loss = mlfs.LabelScorer("loss", lambda table: table.information - 1, "max")
    padded = np.insert(Y, 0, 0, axis=1)
    assert_allclose(mlfs.score_features(X, padded, loss), mlfs.score_features(X, Y, "mi") - 1)
    ensemble = mlfs.MeanEnsembleSelector([loss], 1, n_features_to_select=3).fit(X, Y)
    assert_array_equal(ensemble.get_support(), fit("mi", X, Y, 3).get_support())
