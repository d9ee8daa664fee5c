import direct
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, make
from scipy.sparse import csr_array
from scipy.stats import f_oneway
from sklearn.feature_selection import chi2, mutual_info_classif

import dask_mlfs as mlfs

DIRECT = {
    "ig": lambda X, Y: direct.information(X, Y).sum(axis=1),
    "mi": lambda X, Y: direct.information(X, Y).max(axis=1),
    "fscore": lambda X, Y: direct.anova(X, Y).mean(axis=1),
    "npmi": lambda X, Y: direct.npmi(X, Y).sum(axis=1),
    "npmi_paper": lambda X, Y: ((pmi := direct.npmi(X, Y, False)) / pmi.sum(axis=0)).sum(axis=1),
    "chi2": lambda X, Y: chi2(X - np.minimum(X.min(axis=0), 0), Y)[0],
    "relief": direct.relief,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scorer", DIRECT)
def test_scorer_equals_its_direct_formula(scorer, kind):
    X, Y = make(kind)
    assert_allclose(mlfs.score_features(X, Y, scorer), DIRECT[scorer](X, Y), atol=1e-10)


@given(st.sampled_from(KINDS), st.integers(0, 1000), st.integers(3, 120))
def test_per_label_information_on_any_small_data(kind, seed, n):
    X, Y = make(kind, seed, n, m=6, n_labels=2)
    assert_allclose(mlfs.score_features(X, Y, per_label=True), direct.information(X, Y), atol=1e-12)


def test_information_beyond_the_remembered_counts():
    X, Y = make("counts", n=40_000, m=6, n_labels=2)
    X = (X > 0).astype(int)
    expected = sum(mutual_info_classif(X, y, discrete_features=True) for y in Y.T)
    assert_allclose(mlfs.score_features(X, Y), expected, atol=1e-12)


def test_one_label_and_classes_match_scikit_learn_and_scipy():
    X, Y = make("counts")
    y, classes = Y[:, 0], np.array(list("abc"))[Y[:, 0] + Y[:, 1]]
    assert_allclose(
        mlfs.score_features(X, y, "fscore"), f_oneway(X[y == 0], X[y == 1])[0], atol=1e-20
    )
    assert_allclose(mlfs.score_features(X, y, "chi2"), chi2(X, y)[0])
    assert_allclose(mlfs.score_features(X, classes, "chi2"), chi2(X, classes)[0])


def test_a_large_offset_costs_no_digits():
    X, Y = make("dense")
    assert_allclose(mlfs.score_features(X + 1e8, Y, "fscore"), DIRECT["fscore"](X, Y), rtol=1e-5)


@pytest.mark.parametrize(("aggregate", "reduce"), [("sum", np.sum), ("max", np.max)])
def test_aggregates_and_label_scores(aggregate, reduce):
    X, Y = make()
    selector = mlfs.FilterSelector("fscore", aggregate, keep_label_scores=True).fit(X, Y)
    assert_allclose(selector.label_scores_, direct.anova(X, Y), rtol=1e-8)
    assert_allclose(selector.scores_, reduce(selector.label_scores_, axis=1))
    assert selector.ranking_.argsort().tolist() == direct.ranked(selector.scores_)


def test_round_robin_lets_labels_take_turns():
    X, Y = make()
    scores, expected = direct.information(X, Y), []
    scores = scores[:, np.argsort(-scores.max(axis=0))]
    for turn in range(10):
        expected.append(next(j for j in direct.ranked(scores[:, turn % 4]) if j not in expected))
    selector = mlfs.FilterSelector("ig", "round_robin", n_features_to_select=10).fit(X, Y)
    assert selector.ranking_.argsort()[:10].tolist() == expected


def test_relief_samples_large_data_by_its_seed():
    X, Y = make("dense", n=9000)
    first, again, other = (mlfs.score_features(X, Y, "relief", random_state=s) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert first.argmax() < 12


def test_own_scorers_stand_in_for_built_in_ones():
    X, Y = make("counts")

    def pearson(table):
        share = table.positives[:, None] / table.n_rows
        return (table.joint_total - share * table.total) ** 2 / (share * table.total)

    fits = [
        mlfs.DMMCEFS(["ig", scorer], random_state=0).fit(X, Y)
        for scorer in ("chi2", chi2, mlfs.LabelScorer("pearson", pearson))
    ]
    assert fits[2].scorer_names_.tolist() == ["ig", "pearson"]
    for fit in fits[1:]:
        assert_allclose(fit.global_weights_, fits[0].global_weights_)


def test_a_row_scorer_gets_no_more_rows_than_it_asks_for():
    X, Y = make()
    count_rows = mlfs.RowScorer("rows", lambda X, Y: np.full(X.shape[1], X.shape[0]), max_rows=50)
    assert set(mlfs.score_features(csr_array(X), Y, count_rows)) == {50}


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (lambda X, Y: [1.0], r"gave shape \(1,\), but \(24,\) is needed"),
        (mlfs.LabelScorer("bad", lambda t: t.joint_total * np.nan), "'bad' gave NaN"),
        ("gain", "Unknown scorer 'gain'. Use one of ig"),
    ],
)
def test_a_broken_scorer_is_named(scorer, message):
    with pytest.raises(ValueError, match=message):
        mlfs.score_features(*make(), scorer)
