import direct
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, chunked, make

import dask_mlfs as mlfs
from dask_mlfs._core.selection import conditional

SCORERS = ("ig", "fscore", "relief", "mi", "npmi")


def direct_lists(X, Y, length):
    """For each of three partitions, each scorer's list. On 0/1 data, levels are the same in all."""
    parts = mlfs.partition(X, Y, 3, random_state=0)
    return [
        {
            (name,): direct.top_list(mlfs.score_features(x, y, name), length, trim=name == "mi")
            for name in SCORERS
        }
        for x, y in zip(*(part.blocks.ravel() for part in parts), strict=True)
    ]


@pytest.fixture(scope="module")
def binary():
    X, Y = make("counts", n=300, m=60)
    return (X > 0).astype(float), Y


@pytest.mark.parametrize(("length", "threshold"), [(12, 0.7), (12, 0.9), (60, 0.95)])
def test_both_layers_equal_their_direct_formulas(binary, length, threshold):
    selector = mlfs.DMMCEFS(
        SCORERS, 3, list_length=length, merge_threshold=threshold, random_state=0
    )
    selector.fit(*binary)
    merged = [direct.layer_one(each, threshold) for each in direct_lists(*binary, length)]
    assert any(1 < len(each) < 5 for each in merged)
    assert [set(map(frozenset, each)) for each in selector.merged_scorers()] == [
        set(map(frozenset, each)) for each in merged
    ]
    lists = [own for each in merged for own in each.values()]
    assert_allclose(selector.global_weights_, direct.layer_two(lists, 60))


def test_mean_and_vote_equal_their_direct_formulas(binary):
    lists = [own for each in direct_lists(*binary, 12) for own in each.values()]
    weights = np.array([[each.get(j, 0) for j in range(60)] for each in lists])
    options = {"n_partitions": 3, "n_features_to_select": 6, "random_state": 0}
    assert_allclose(mlfs.MeanEnsembleSelector(**options).fit(*binary).scores_, weights.mean(axis=0))
    vote = mlfs.VoteEnsembleSelector(**options).fit(*binary)
    assert_allclose(vote.scores_, (weights > 0).mean(axis=0))
    expected = direct.ranked((weights > 0).sum(axis=0) + weights.mean(axis=0) / 2)
    assert vote.ranking_.argsort().tolist() == expected


@pytest.mark.parametrize("shortlist", [128, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_conditional_rule_is_forward_ridge_regression(kind, shortlist, monkeypatch):
    monkeypatch.setattr(conditional, "_SHORTLIST", shortlist)
    X, Y = make(kind)
    selector = mlfs.DMMCEFS(n_features_to_select=14, random_state=0).fit(X, Y)
    best = selector.ranking_.argsort()
    assert best[:14].tolist() == direct.conditional(X, Y, selector.global_weights_, 14)
    assert (np.diff(selector.scores_[best]) <= 0).all()


@pytest.mark.parametrize("limit", [0.02, 0.3])
@pytest.mark.parametrize("kind", KINDS)
def test_pairwise_rule_is_algorithm_one(kind, limit):
    X, Y = make(kind)
    X[:140, 12:18] = X[:140, :6]
    selector = mlfs.DMMCEFS(
        redundancy="pairwise", redundancy_threshold=limit, n_features_to_select=20, random_state=0
    ).fit(X, Y)
    expected = direct.pairwise(X, direct.ranked(selector.global_weights_), 20, limit)
    assert len(expected) < 20
    assert selector.ranking_.argsort()[: len(expected)].tolist() == expected
    assert_array_equal(np.flatnonzero(selector.scores_), sorted(expected))


@pytest.mark.parametrize("rule", ["conditional", "pairwise"])
def test_planted_terms_are_found_and_explained(rule):
    data = mlfs.datasets.make_matrix(8000, 2000, 6, terms_per_row=30)
    selector = mlfs.DMMCEFS(redundancy=rule, n_features_to_select=40, random_state=0)
    kept = selector.fit(data.X, data.Y).get_support().copy()
    for pair in zip(data.redundant, data.redundant_sources, strict=True):
        chosen, other = sorted(pair, key=selector.ranking_.__getitem__)
        assert kept[other] or selector.redundant_with_[other] == chosen
        assert selector.scores_[other] < selector.scores_[chosen] / 5
        kept[other] = kept[chosen]
    assert kept[data.relevant].mean() >= 0.9
    for term, label in zip(data.relevant, data.relevant_labels, strict=True):
        assert selector.labels_served(term)[0] == label


def test_thresholds_limit_the_candidates(binary):
    weights = mlfs.DMMCEFS(n_features_to_select=8, random_state=0).fit(*binary).global_weights_
    heaviest = np.sort(direct.ranked(weights)[:5])
    for limit in ({"max_candidates": 5}, {"weight_threshold": np.sort(weights)[-6]}):
        selector = mlfs.DMMCEFS(n_features_to_select=8, random_state=0, **limit).fit(*binary)
        assert_array_equal(selector.candidates_, heaviest)
        assert selector.get_support().sum() == 8


def test_chunks_of_partition_are_the_ensembles_partitions(binary):
    dealt = mlfs.DMMCEFS(n_partitions=3, random_state=7).fit(*binary)
    taken = mlfs.DMMCEFS(n_partitions="chunks").fit(*mlfs.partition(*binary, 3, random_state=7))
    assert_allclose(taken.global_weights_, dealt.global_weights_)
    assert_array_equal(taken.ranking_, dealt.ranking_)


def test_empty_chunks_are_not_partitions(binary):
    X, Y = binary
    selector = mlfs.DMMCEFS(n_partitions="chunks").fit(chunked(X, [0, 100, 0, 200], known=False), Y)
    assert selector.n_partitions_ == 2


def test_report_names_features_and_labels():
    data = mlfs.datasets.make_text(2000, vectorized=True)
    selector = mlfs.DMMCEFS(n_features_to_select=12, random_state=0).fit(data.X, data.Y)
    report = selector.report(data.feature_names, data.label_names)
    assert report["rank"].tolist() == list(range(1, 13))
    assert report["name"].tolist() == [data.feature_names[j] for j in report["index"]]
    assert len({labels[0] for labels in report["labels"]} & set(data.label_names)) > 6


@pytest.mark.parametrize("n_relevant", [30, 150])
def test_auto_follows_the_number_of_terms_that_matter(n_relevant):
    data = mlfs.datasets.make_matrix(8000, 1000, 75, n_relevant=n_relevant, n_redundant=0)
    selector = mlfs.DMMCEFS(random_state=0).fit(data.X, data.Y)
    assert selector.get_support()[data.relevant].mean() > 0.95
    assert selector.n_features_ < 1.5 * n_relevant + 30
